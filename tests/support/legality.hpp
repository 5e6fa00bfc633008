#pragma once

#include "tests/support/rig.hpp"

// What makes a launch legal, in code that shares nothing with the service's, and cases to try.

namespace launchfit::test {

struct Question {
  const detail::DeviceDescription& device;
  const DescribedKernel& kernel;
  const KernelLimits& limits;
  ProblemSize size;
  int dynamic_memory;
};

/// The first rule that the launch breaks; empty if there is none.
std::string broken_rule(const Question& question, const Launch& launch);

DescribedKernel random_kernel(Dice& dice);
KernelLimits random_limits(Dice& dice);
ProblemSize random_size(Dice& dice, int dimensions);

}  // namespace launchfit::test
