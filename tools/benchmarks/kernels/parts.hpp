#pragma once

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <functional>
#include <vector>

#include <launchfit/kernels.hpp>
#include <launchfit/service.hpp>
#include "kernels/library/sample_memory.hpp"
#include "kernels/library/variant_cache.hpp"
#include "support/table.hpp"

namespace launchfit::benchmarks {

/// Queues one call on the stream that it is to be timed on.
using Call = std::function<void()>;

struct Repeats {
  int rounds = 7;
  int calls = 10;  ///< In a round.
  bool as_graph = false;
};

/// The median microseconds per call of each. They take turns, in a loop that owes nothing to the
/// tuner.
std::vector<double> time_in_turns(const std::vector<Call>& calls, cudaStream_t stream,
                                  const Repeats& repeats = {});

Call copy_call(void* to, const void* from, std::int64_t bytes, cudaStream_t stream);

double geometric_mean(const std::vector<double>& values);

/// A copy far past L2, whose rate stands for the memory's bandwidth.
struct LargeCopy {
  static constexpr std::int64_t copied = std::int64_t{512} << 20;

  explicit LargeCopy(detail::SampleMemory& memory);

  /// Read and written.
  static double bytes_per_us(double time_us) { return 2.0 * copied / time_us; }

  Call call;
};

/// Throws Error unless they agree in the Euclidean norm: to 1e-13, or to 1e-5 for floats.
template <typename Real>
void require_close(const std::vector<Real>& output, const std::vector<Real>& expected,
                   const std::string& title) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(output[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  if (std::isnan(error) || std::sqrt(error / size) > (sizeof(Real) == 8 ? 1e-13 : 1e-5))
    throw Error(title + " gave a wrong result");
}

inline std::string text_of(const KernelChoice& choice) {
  return fmt::format("{}: {}", to_string(choice.origin), choice.parameters.text());
}

/// A library on a service that reads and saves nothing.
struct FreshLibrary {
  Service service{
      {.output_sizes = false, .log_level = LogLevel::Warning, .use_environment = false}};
  KernelLibrary library{service};
};

// Each part gets a library with the profiles under test.
void measure_transposes(const KernelLibrary& library);
void measure_helmholtz(const KernelLibrary& library);
void measure_smm(const KernelLibrary& library);
void measure_rooflines(const KernelLibrary& library);
void measure_rule_of_thumb(const KernelLibrary& library);

/// One block for each case of padding, with a line of what the model expects, for a profiler.
void launch_bank_cases(const KernelLibrary& library);

/// Whether the profiles lack the job's shape. Its arrays are not used.
inline bool is_untuned(const KernelLibrary& library, const detail::FamilyJob& job) {
  return library.shelf().serve_or_predict(job).launch.origin != Origin::Tuned;
}

/// Tune the shapes that Launchfit ships a profile of, as far as the profiles lack them.
void tune_transposes(const KernelLibrary& library);
void tune_helmholtz(const KernelLibrary& library);
void tune_smm(const KernelLibrary& library);

}  // namespace launchfit::benchmarks
