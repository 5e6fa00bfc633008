#pragma once

namespace launchfit::benchmarks {

/// Prints the mean and the worst of five short runs on an idle GPU, for the assorted kernels and
/// the held-out ones. Then the same for programs that register their own sizes.
void score_idle_learning();

}  // namespace launchfit::benchmarks
