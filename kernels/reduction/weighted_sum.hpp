#pragma once

#include <cstdint>
#include <map>

#include <launchfit/tuner.hpp>
#include "kernels/gpu_resources.hpp"
#include "kernels/reduction/reference.hpp"

namespace launchfit::reduction {

/// The sum of `values[i] * weights[i]`, as a pipeline of products, partial sums and a finish. One
/// configuration decides which kernels run, how often, and how much scratch they take.
class WeightedSum {
 public:
  /// Copies the terms, which must outlive it, to the current GPU.
  explicit WeightedSum(const Terms& terms);

  /// The whole pipeline, with a bound on the relative error of the final sum.
  [[nodiscard]] TuningProblem problem(double error_bound);

  void launch(const Variant& variant, cudaStream_t stream);

  /// The stages of `launch`. Each does nothing where the configuration has fused it away.
  void multiply(const Parameters& parameters, cudaStream_t stream);
  void sum_terms(const Variant& variant, cudaStream_t stream);
  void finish(const Parameters& parameters, int partials, cudaStream_t stream);

  /// Waits for the stream.
  [[nodiscard]] double total(cudaStream_t stream) const;

  // Each stage's own parameters. `finishes` may hold "passes", "atomic_pass" and "atomic".
  static void add_product_parameters(Space& space, const OnlyIf& condition = {});
  static void add_partial_parameters(Space& space);
  static void add_finish_parameters(Space& space, std::vector<Value> finishes);

  /// That of `sum_terms`.
  [[nodiscard]] Geometry geometry(const Parameters& parameters) const;
  [[nodiscard]] ProblemSize size() const { return count_; }

 private:
  /// Grows to what is asked for. Each stream has its own, so that several can run at once.
  struct Scratch {
    cudart::Memory memory;
    std::byte* data = nullptr;
    std::size_t bytes = 0;

    std::byte* reserve(std::size_t wanted);
  };
  struct Workspace {
    Scratch products;
    Scratch partials;
  };

  const Terms& terms_;
  std::int64_t count_;
  int sm_count_ = 0;
  cudart::Memory memory_;
  const float* values_;
  const float* weights_;
  double* total_;
  std::map<cudaStream_t, Workspace> workspaces_;
};

}  // namespace launchfit::reduction
