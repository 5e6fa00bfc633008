#include "tuning/search/gaussian_process.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

namespace launchfit::detail::inline tuning {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr auto per_axis = static_cast<Index>(features_per_axis);

/// What a difference in each of an axis's features counts for. They are fixed, because fitting them
/// to a hundred points does more harm than good.
struct Weights {
  float place;
  float identity;
  float power_of_two;
};

/// What nearness means, and the variance of noise, for scores of variance 1.
struct Covariance {
  Weights distance;
  Weights unlikeness;
  float of_noise;
};
constexpr Covariance without_runs{{12, 0.4F, 0.6F}, {0.7F, 0.1F, 0.2F}, 0.02F};
constexpr Covariance with_runs{{3, 0.05F, 1.6F}, {0.4F, 0.1F, 0.5F}, 0.002F};

constexpr float of_offset = 0.1F;

/// With no earlier runs, each parameter that is a power of two is expected to add this to a score.
constexpr float gain_of_power_of_two = 1.1F;

/// The variances of the model's parts.
struct Hyperparameters {
  float weight_of_runs;  ///< Of their mean score, before any result.
  float of_runs;
  float of_nearness;
  float of_single_axes;
  float of_axis_pairs;
};
constexpr Hyperparameters cold{0, 0, 0.6F, 0.3F, 0.7F};
constexpr Hyperparameters trusting{1, 0.1F, 0.5F, 0.5F, 1};
/// The earlier runs hold the broad effects, and what they miss is mostly local.
constexpr Hyperparameters doubting{0.3F, 1, 1, 0, 0};

/// A row for each point.
MatrixXf as_matrix(std::span<const Features> points, Index width) {
  MatrixXf matrix(std::ssize(points), width);
  for (Index row = 0; const Features& point : points) {
    matrix.row(row++) = Eigen::Map<const VectorXf>(point.data(), width);
  }
  return matrix;
}

}  // namespace

struct GaussianProcess::State {
  Index axes = 0;
  Index runs = 0;
  Hyperparameters hyperparameters = cold;
  MatrixXf points{};
  Eigen::LLT<MatrixXf> factor{};
  VectorXf coefficients{};

  [[nodiscard]] MatrixXf matrix_of(std::span<const Features> features) const {
    return as_matrix(features, axes * per_axis + runs);
  }
  [[nodiscard]] const Covariance& shape() const { return runs == 0 ? without_runs : with_runs; }
  [[nodiscard]] float per_run() const {
    return hyperparameters.of_runs / static_cast<float>(std::max<Index>(runs, 1));
  }

  /// A row for each fitted point, and a column for each of `others`.
  [[nodiscard]] MatrixXf covariances(const MatrixXf& others) const {
    const float share = 1 / static_cast<float>(std::max<Index>(axes, 1));
    const Weights& distance_weights = shape().distance;
    const Weights& unlikeness_weights = shape().unlikeness;
    MatrixXf result(points.rows(), others.rows());
    ArrayXf distance(points.rows());
    ArrayXf likeness(points.rows());
    ArrayXf sum(points.rows());
    ArrayXf pairs(points.rows());
    for (Index other = 0; other < others.rows(); ++other) {
      distance.setZero();
      sum.setZero();
      pairs.setZero();
      for (Index first = 0; first < axes * per_axis; first += per_axis) {
        const auto gap = [&](Index feature) {
          return (points.col(feature).array() - others(other, feature)).abs();
        };
        const auto rest = [&](const Weights& weights) {
          return weights.identity * gap(first + 1).min(1.0F) +
                 weights.power_of_two * gap(first + 2);
        };
        distance += distance_weights.place * gap(first).square() + rest(distance_weights);
        likeness = 1 - unlikeness_weights.place * gap(first) - rest(unlikeness_weights);
        pairs += sum * likeness;
        sum += likeness;
      }
      distance = (3 * share * distance).sqrt();
      result.col(other) = of_offset + hyperparameters.of_single_axes * share * sum +
                          per_pair() * pairs +
                          hyperparameters.of_nearness * (1 + distance) * (-distance).exp();
    }
    if (runs > 0) result += per_run() * points.rightCols(runs) * others.rightCols(runs).transpose();
    return result;
  }

  [[nodiscard]] float per_pair() const {
    return hyperparameters.of_axis_pairs /
           static_cast<float>(std::max<Index>(axes * (axes - 1) / 2, 1));
  }

  [[nodiscard]] ArrayXf prior_variances(const MatrixXf& others) const {
    const float own = of_offset + (axes > 0 ? hyperparameters.of_single_axes : 0) +
                      (axes > 1 ? hyperparameters.of_axis_pairs : 0) + hyperparameters.of_nearness;
    return own + per_run() * others.rightCols(runs).rowwise().squaredNorm().array();
  }

  [[nodiscard]] VectorXf prior_means(const MatrixXf& others) const {
    if (runs > 0) return hyperparameters.weight_of_runs * others.rightCols(runs).rowwise().mean();
    VectorXf means = VectorXf::Zero(others.rows());
    for (Index axis = 0; axis < axes; ++axis)
      means += gain_of_power_of_two * others.col(axis * per_axis + 2);
    return means;
  }
};

GaussianProcess::GaussianProcess(std::size_t axes, std::size_t runs)
    : state_(std::make_unique<State>()) {
  state_->axes = static_cast<Index>(axes);
  state_->runs = static_cast<Index>(runs);
}

GaussianProcess::~GaussianProcess() = default;

double GaussianProcess::fit(std::span<const Features> points, std::span<const float> scores,
                            Trust trust) {
  State& state = *state_;
  if (state.runs > 0) state.hyperparameters = trust == Trust::High ? trusting : doubting;
  state.points = state.matrix_of(points);
  MatrixXf covariance = state.covariances(state.points);
  covariance.diagonal().array() += state.shape().of_noise;
  state.factor.compute(covariance);

  // Scores are ranks among these points alone, and these may all be good by the earlier runs'
  // lights.
  const Index known = std::ssize(scores);
  const VectorXf prior = state.prior_means(state.points);
  VectorXf aligned = prior;
  if (known > 0)
    aligned.head(known) =
        Eigen::Map<const ArrayXf>(scores.data(), known) + prior.head(known).mean();
  VectorXf whitened = state.factor.matrixL().solve(aligned - prior);
  // As if each point that is being measured had come out just as predicted.
  whitened.tail(prior.size() - known).setZero();
  state.coefficients = state.factor.matrixU().solve(whitened);
  return (prior + covariance * state.coefficients).maxCoeff();
}

std::vector<Prediction> GaussianProcess::predict(std::span<const Features> points) const {
  const State& state = *state_;
  const MatrixXf others = state.matrix_of(points);
  MatrixXf cross = state.covariances(others);
  const VectorXf means = state.prior_means(others) + cross.transpose() * state.coefficients;
  state.factor.matrixL().solveInPlace(cross);
  const ArrayXf variances =
      state.prior_variances(others) - cross.colwise().squaredNorm().transpose().array();
  std::vector<Prediction> predictions;
  predictions.reserve(points.size());
  for (Index i = 0; i < others.rows(); ++i)
    predictions.push_back({means[i], std::sqrt(std::max(variances[i], 1e-6F))});
  return predictions;
}

double GaussianProcess::mean(const Features& point) const {
  const State& state = *state_;
  const MatrixXf other = state.matrix_of({&point, 1});
  return state.prior_means(other)[0] + state.covariances(other).col(0).dot(state.coefficients);
}

std::vector<float> rank_scores(std::span<const double> times) {
  std::vector<double> sorted(times.begin(), times.end());
  std::ranges::sort(sorted);
  std::vector<float> scores;
  scores.reserve(times.size());
  for (const double time : times) {
    const auto ties = std::ranges::equal_range(sorted, time);
    const auto slower = static_cast<double>(2 * (sorted.end() - ties.end()) + std::ssize(ties));
    const double share = slower / (2.0 * static_cast<double>(sorted.size()));
    // Tukey's approximation of the normal quantile.
    const double score = 4.91 * (std::pow(share, 0.14) - std::pow(1 - share, 0.14));
    scores.push_back(static_cast<float>(score));
  }
  return scores;
}

}  // namespace launchfit::detail::inline tuning
