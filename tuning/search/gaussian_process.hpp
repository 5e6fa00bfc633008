#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace launchfit::detail::inline tuning {

/// How a configuration looks to the model: three numbers for each parameter that varies, and then
/// its score in each earlier run.
using Features = std::vector<float>;

/// The three: where the value lies in its range, which value it is, and whether it is a power of
/// two.
inline constexpr std::size_t features_per_axis = 3;

/// How far the earlier runs are taken to tell the scores of this one.
enum class Trust { Low, High };

struct Prediction {
  double mean = 0;
  double deviation = 0;
};

/// Models a score as the sum of: the earlier runs' scores, reweighted; an effect of each parameter
/// and of each pair, which carry far; and a Matern-3/2 process for what holds only nearby.
class GaussianProcess {
 public:
  GaussianProcess(std::size_t axes, std::size_t runs);
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;
  ~GaussianProcess();

  /// `scores` are those of the first points, if any. The rest are still being measured, and only
  /// make the model surer round them. Returns the score to beat, on the scale of the predictions.
  double fit(std::span<const Features> points, std::span<const float> scores,
             Trust trust = Trust::Low);

  [[nodiscard]] std::vector<Prediction> predict(std::span<const Features> points) const;
  [[nodiscard]] double mean(const Features& point) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Each time's rank as a standard normal score, the fastest highest. Failures are infinite times.
std::vector<float> rank_scores(std::span<const double> times);

}  // namespace launchfit::detail::inline tuning
