#pragma once

#include "tools/command/commands.hpp"
#include "tuning/evaluate/workers/compile_only.hpp"
#include "tuning/evaluate/workers/source_tuning.hpp"

namespace launchfit::tools {

/// Those of the problem's metrics that have a value for the trial.
std::map<std::string, double> metrics_of(const Workload& workload, const TrialRecord& trial);

void print_compile_report(const TuneArguments& arguments, const std::string& architecture,
                          const CompileReport& report);

void print_tuning_report(const TuneArguments& arguments, const Workload& workload,
                         const SourceTuning& tuning);

}  // namespace launchfit::tools
