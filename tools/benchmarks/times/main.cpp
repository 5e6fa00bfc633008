// Compares the times that tuning a kernel file reports with those of plain loops that share no code
// with the tuner. Needs a GPU.

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <launchfit/service.hpp>
#include <launchfit/source_kernel.hpp>
#include "embedded/timed_kernels.hpp"
#include "kernels/gpu_resources.hpp"
#include "support/files.hpp"
#include "support/table.hpp"
#include "support/text.hpp"

namespace launchfit::times {

const void* kernel_at(int position);

namespace {

namespace fs = std::filesystem;
using cudart::check;

enum Kernel { Scale, Update, Increment, Iterate, Hold };
constexpr std::array kernel_names{"scale", "update", "increment", "iterate"};
constexpr int block = 256;
constexpr int most_items = 1 << 29;

struct Case {
  Kernel kernel;
  int count;
  int allocated = count;  ///< Elements of the output.
  int grid = count / block;
};

constexpr auto cases = std::to_array<Case>({{Scale, 1 << 16},
                                            {Scale, 1 << 20},
                                            {Scale, 1 << 22},
                                            {Scale, 1 << 25},
                                            {Update, 1 << 16},
                                            {Update, 1 << 20},
                                            {Increment, 1 << 20, 1 << 28, 1056},
                                            {Increment, 1 << 20, 1 << 28, 132},
                                            {Increment, 3 << 18, 1 << 24, 528},
                                            {Update, 1 << 21},
                                            {Update, 1 << 22},
                                            {Update, 1 << 23},
                                            {Update, 1 << 25},
                                            {Update, most_items},
                                            {Iterate, 1 << 15},
                                            {Iterate, 1 << 23}});

class Loops {
 public:
  Loops() {
    int l2_bytes = 0;
    check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0), "asking for L2's size");
    flush_bytes_ = 2 * static_cast<std::size_t>(l2_bytes);
    flush_ = memory_.allocate<char>(flush_bytes_);
  }

  /// Launches on a stream, all queued before the first starts, so the host's speed does not count.
  double warm_us(const Case& work) {
    return median_of([&] {
      long long cycles = 4'000'000;
      cudart::launch(kernel_at(Hold), 1, 1, &cycles, false, stream_.get());
      launch(work);
      return time_us([&] { launch(work, launches_for(work)); }) / launches_for(work);
    });
  }

  double warm_in_graph_us(const Case& work) {
    const cudart::Graph replay{stream_.get(), [&] { launch(work, launches_for(work)); }};
    return median_of([&] {
      replay();
      return time_us(std::cref(replay)) / launches_for(work);
    });
  }

  double cold_us(const Case& work) {
    return median_of([&] {
      check(cudaMemsetAsync(flush_, 0, flush_bytes_, stream_.get()), "flushing L2");
      return time_us([&] { launch(work); });
    });
  }

 private:
  static int launches_for(const Case& work) { return std::clamp((1 << 27) / work.count, 4, 200); }

  static double median_of(const std::function<double()>& sample) {
    std::array<double, 9> samples{};
    std::ranges::generate(samples, sample);
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

  void launch(Case work, int times = 1) {
    std::array<void*, 3> arguments{static_cast<void*>(&y_), static_cast<void*>(&x_), &work.count};
    for (int i = 0; i < times; ++i) {
      check(cudaLaunchKernel(kernel_at(work.kernel), dim3{static_cast<unsigned>(work.grid)},
                             dim3{block}, arguments.data(), 0, stream_.get()),
            "launching");
    }
  }

  double time_us(const std::function<void()>& enqueue) {
    return timer_.time_us(stream_.get(), enqueue);
  }

  cudart::Memory memory_;
  cudart::Stream stream_ = cudart::make_stream();
  float* x_ = memory_.allocate<float>(most_items);
  float* y_ = memory_.allocate<float>(most_items);
  char* flush_ = nullptr;
  std::size_t flush_bytes_ = 0;
  cudart::Timer timer_;
};

double tuned_us(const Case& work, bool is_cold, const fs::path& folder) {
  detail::replace_file(
      folder / "p.yaml",
      fmt::format(R"(
kernel: {0}
source: kernels.cu
parameters: {{THREADS: {1}}}
grid: {5}
block: THREADS
arguments:
  y: {{type: float, size: {3}, fill: 0, access: {4}}}
  x: {{type: float, size: {2}, fill: 1}}
  count: {{type: int, value: {2}}}
)",
                  kernel_names.at(work.kernel), block, work.count, work.allocated,
                  work.kernel == Update || work.kernel == Increment ? "read_write" : "write",
                  work.grid));
  const Service service{{.output_sizes = false, .use_environment = false}};
  return SourceKernel{folder / "p.yaml"}
      .tune(service, {}, {.flush_l2 = is_cold})
      .best()
      .time_us.value_or(0);
}

void run() {
  const detail::ScratchFolder scratch;
  const fs::path folder = scratch.write("kernels.cu", embedded::timed_kernels).parent_path();
  Loops loops;
  std::vector<detail::Row> rows{
      {"kernel", "items", "warm", "over a graph's", "over a stream's", "cold", "over a stream's"}};
  for (const Case& work : cases) {
    const double warm = tuned_us(work, false, folder);
    const double cold = tuned_us(work, true, folder);
    rows.push_back({kernel_names.at(work.kernel),
                    std::to_string(work.count) +
                        (work.allocated > work.count ? fmt::format(" of {}", work.allocated) : ""),
                    detail::time_text(warm),
                    fmt::format("{:.3f}", warm / loops.warm_in_graph_us(work)),
                    fmt::format("{:.3f}", warm / loops.warm_us(work)), detail::time_text(cold),
                    fmt::format("{:.3f}", cold / loops.cold_us(work))});
  }
  fmt::print("Reported times, and those over a plain loop's\n{}\n", detail::format_table(rows));
}

}  // namespace
}  // namespace launchfit::times

int main() try {
  launchfit::times::run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
