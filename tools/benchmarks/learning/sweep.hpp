#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tools/benchmarks/learning/bench.hpp"

namespace launchfit::benchmarks {

/// Times every size once. The fastest few are then timed again, in turn with `contenders`, so that
/// no score rests on one lucky reading.
class Sweep {
 public:
  /// `measure` is given how much effort to spend, from 1.
  using Measure = std::function<double(Sizes, int effort)>;

  Sweep(std::vector<Sizes> all, std::vector<Sizes> contenders, Measure measure);

  double time(Sizes sizes);

  [[nodiscard]] Sizes best() const { return best_; }
  double score(Sizes sizes) { return time(best_) / time(sizes); }

 private:
  Measure measure_;
  std::map<Sizes, double> times_;
  Sizes best_;
};

/// Measures with `Bench::time_alone`.
Sweep::Measure alone(Bench& bench, const KernelInfo& kernel, double spread);

std::string text(Sizes sizes);
std::string text(double value);
double geometric_mean(const std::vector<double>& values);

}  // namespace launchfit::benchmarks
