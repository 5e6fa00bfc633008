#pragma once

#include <vector>

#include "service/src/log.hpp"
#include "tuning/measure/bench.hpp"
#include "tuning/src/task.hpp"

namespace launchfit::detail {

struct Workplace {
  ILab& lab;
  Target target;
  const Log& log;
};

/// One whole tuning. `hints` come after the options' own history.
TuningResult run_session(const Task& task, const Workplace& place,
                         const std::vector<History>& hints = {});

}  // namespace launchfit::detail
