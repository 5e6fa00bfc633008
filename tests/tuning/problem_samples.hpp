#pragma once

#include <string>

#include "tests/support/files.hpp"
#include "tuning/problem/instance.hpp"

namespace launchfit::test {

/// Gives its grid in threads, as KTT's OpenCL convention does.
inline constexpr const char* ktt_problem = R"({
 "ConfigurationSpace": {
  "TuningParameters": [{"Name": "WIDTH", "Type": "uint", "Values": "[48, 64, 64]"},
                       {"Name": "GAIN", "Type": "float", "Values": "[2, 0.5]"},
                       {"Name": "STEP", "Type": "int", "Values": "[2, 0]"}],
  "Conditions": [{"Parameters": ["WIDTH"], "Expression": "WIDTH % STEP == 0"}]},
 "Search": {"Name": "Deterministic"},
 "Budget": [{"Type": "ConfigurationCount", "BudgetValue": 9}, {"Type": "TuningDuration", "BudgetValue": 1.5},
            {"Type": "ConfigurationCount", "BudgetValue": 7.0}],
 "KernelSpecification": {
  "Language": "CUDA", "KernelName": "scale", "KernelFile": "scale.cu", "KernelTypeNames": ["float", "WIDTH"],
  "CompilerOptions": ["", "-O3", "-use_fast_math"], "SharedMemory": 16,
  "GlobalSizeType": "OpenCL", "GlobalSize": {"X": "1000", "Y": 3}, "LocalSize": {"X": "WIDTH"},
  "Arguments": [
   {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 8, "FillType": "Constant", "FillValue": 0.0},
   {"Name": "in", "Type": "float2", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 2, "FillType": "Generator", "DataSource": "i * 0.5 if i < 3 else -1"},
   {"Name": "noise", "Type": "float", "MemoryType": "Vector", "Size": 999, "FillType": "Random", "FillValue": 20},
   {"Type": "double", "MemoryType": "Local", "Size": 4},
   {"Type": "int64", "MemoryType": "Scalar", "FillValue": 9007199254740993}],
  "ReferenceArguments": [{"Name": "r", "TargetName": "out", "FillType": "Generator", "DataSource": "i",
                          "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}]}})";

inline constexpr const char* kernel_tuner_problem = R"({
 "ConfigurationSpace": {
  "TuningParameters": [{"Name": "block_size_x", "Type": "int", "Values": "[16 * i for i in range(1, 4)]", "Default": 48},
                       {"Name": "tile", "Type": "int", "Values": "[1, 3]", "Default": 3},
                       {"Name": "loop_unroll_factor_k", "Type": "int", "Values": "[0, 2]", "Default": 5}]},
 "Search": {"Name": "pso"},
 "KernelSpecification": {
  "Language": "CUDA", "KernelName": "sum", "KernelFile": "sum.cu", "ProblemSize": [1000, 7], "Stream": null,
  "GlobalSize": {"X": "262144"}, "LocalSize": {"X": "1", "Y": "nonsense"},
  "GridDivX": ["block_size_x", "tile"], "GridDivZ": ["nonsense"],
  "Arguments": [
   {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Output": 1, "FillType": "Constant", "Size": "ProblemSize[0] * ProblemSize[1]"},
   {"Name": "work", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadWrite", "FillType": "Random", "Size": "9999"},
   {"Name": "taps", "Type": "float", "MemoryType": "Vector", "MemType": "Constant", "FillType": "Random", "Size": "max(tile) + 1"}]}})";

/// For tests/data/moody.cu.
inline constexpr const char* yaml_problem = R"(kernel: twice
source: moody.cu
parameters:
  mood: [0]
  delay: [30, 10, 20]
problem_size: {count: 1001}
block: 128
arguments:
  output: {type: float, size: count, access: write}
  input: {type: float, size: count, fill: i + 1}
  count: {type: int, value: count}
)";

inline detail::Instance instance_of(const std::string& text, const fs::path& file,
                                    const ProblemSize& size = {}) {
  return detail::Instance{
      std::make_shared<const detail::Problem>(parse_problem(text, file, detail::Reading::Whole)),
      size};
}

}  // namespace launchfit::test
