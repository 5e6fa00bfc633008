#pragma once

#include "tools/command/commands.hpp"
#include "tools/tune/compile_only.hpp"
#include "tools/tune/tuning_run.hpp"

namespace launchfit::tools {

void print_compile_report(const TuneArguments& arguments, const std::string& architecture,
                          const CompileReport& report);

void print_tuning_report(const TuneArguments& arguments, const Workload& workload,
                         const TuningRun& run, const std::optional<Record>& best);

}  // namespace launchfit::tools
