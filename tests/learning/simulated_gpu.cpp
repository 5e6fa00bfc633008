#include "tests/learning/simulated_gpu.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "service/device/described_platform.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {

using namespace detail;

namespace {
/// The record that the stopwatch is waiting for on this thread.
thread_local const LaunchRecord* being_timed = nullptr;
}  // namespace

class SimulatedGpu::Tracer final : public ITracer {
 public:
  explicit Tracer(SimulatedGpu& gpu) : gpu_(gpu) {}

  void start(ITraceSink& sink) override {
    if (gpu_.profiler_is_present) throw DeviceError("a profiler holds it");
    eventually([this] { return !gpu_.is_slow_to_start; });
    const std::lock_guard lock{gpu_.mutex_};
    sink_ = gpu_.sink_ = &sink;
    ++gpu_.starts;
  }
  void poll(std::chrono::microseconds /*delay*/) override {
    if (gpu_.profiler_is_present) throw DeviceError("a profiler has taken it");
    sink_->on_records(gpu_.take_records());
  }
  void stop() override {
    const std::lock_guard lock{gpu_.mutex_};
    gpu_.sink_ = nullptr;
    gpu_.records_.clear();
    gpu_.polls_since_a_record_ = 2;
  }
  bool drain() override { return true; }
  [[nodiscard]] bool thread_is_capturing() const override { return gpu_.is_capturing; }

 private:
  SimulatedGpu& gpu_;
  ITraceSink* sink_ = nullptr;
};

class SimulatedGpu::Stopwatch final : public IStopwatch {
 public:
  explicit Stopwatch(SimulatedGpu& gpu) : gpu_(gpu) {}

  bool is_capturing(CUstream_st* stream) override { return stream == gpu_.capturing_stream; }
  void time(CUstream_st* /*stream*/, const LaunchRecord& record,
            const std::function<void()>& launch) override {
    ++gpu_.launches_timed_by_events;
    being_timed = &record;
    launch();
    being_timed = nullptr;
  }
  std::vector<LaunchRecord> collect() override { return gpu_.take_records(); }

 private:
  SimulatedGpu& gpu_;
};

class SimulatedGpu::Platform final : public DescribedPlatform {
 public:
  explicit Platform(SimulatedGpu& gpu)
      : DescribedPlatform(
            {described_h100()},
            [](const void* kernel) { return *static_cast<const KernelResources*>(kernel); }),
        gpu_(gpu) {}

  std::unique_ptr<ITracer> make_tracer() override { return std::make_unique<Tracer>(gpu_); }
  std::unique_ptr<IStopwatch> make_stopwatch() override {
    return std::make_unique<Stopwatch>(gpu_);
  }

 private:
  SimulatedGpu& gpu_;
};

void SimulatedGpu::launch(const test::DescribedKernel& kernel, const LaunchConfiguration& sizes,
                          Cost cost, std::size_t stream) {
  const std::lock_guard lock{mutex_};
  const std::int64_t start =
      cost.takes_all ? std::ranges::max(free_at_ns_) : free_at_ns_.at(stream);
  const std::int64_t end = free_at_ns_.at(stream) = start + std::llround(1e3 * cost.time_us);
  if (cost.takes_all) free_at_ns_.fill(end);
  if (sink_ == nullptr && being_timed == nullptr) return;

  const std::uint32_t id = being_timed != nullptr ? being_timed->id : ++launches_traced;
  if (sink_ != nullptr) sink_->on_launch(id, kernel_id(kernel.symbol), sizes);
  records_.push_back({id, kernel_id(kernel.symbol), 0, stream, start, end});
  polls_since_a_record_ = 0;
}

std::vector<LaunchRecord> SimulatedGpu::take_records() {
  const std::lock_guard lock{mutex_};
  ++polls_since_a_record_;
  return std::exchange(records_, {});
}

void SimulatedGpu::wait() const {
  // With events, nothing says when the service has stopped collecting.
  int tries = 0;
  eventually(
      [&] {
        const std::lock_guard lock{mutex_};
        return polls_since_a_record_ >= 2 || (sink_ == nullptr && ++tries > 100);
      },
      std::chrono::microseconds{20});
}

bool SimulatedGpu::is_traced() const {
  const std::lock_guard lock{mutex_};
  return sink_ != nullptr;
}

std::unique_ptr<IPlatform> SimulatedGpu::platform() { return std::make_unique<Platform>(*this); }

void WithLearning::start(const KernelLimits& limits) {
  service.reset();
  log.clear();
  service = std::make_unique<Service>(options, gpu.platform());
  handle = service->add_kernel("Tool", 0, reinterpret_cast<void (*)()>(&kernel), limits);
}

void WithLearning::run_until_a_trial(const CostOf& cost) {
  for (Launch launch = handle.lookup(); launch.origin != Origin::Trial; launch = handle.lookup()) {
    gpu.launch(kernel, launch, cost(launch));
  }
}

std::vector<Launch> WithLearning::learn(const CostOf& cost, const ProblemSize& size, int memory) {
  std::vector<Launch> answers;
  EXPECT_TRUE(eventually(
      [&] {
        const Launch launch = answers.emplace_back(handle.lookup(size, memory));
        gpu.launch(kernel, launch, cost(launch));
        gpu.wait();
        return launch.origin == Origin::Learned;
      },
      {}));
  return answers;
}

std::function<SimulatedGpu::Cost(const LaunchConfiguration&)> bowl(int best_grid, int best_block) {
  return [=](const LaunchConfiguration& sizes) {
    const double block = 1.0 * sizes.block_x * sizes.block_y * sizes.block_z / best_block;
    const double threads = block * sizes.grid_x * sizes.grid_y * sizes.grid_z / best_grid;
    return SimulatedGpu::Cost{10 + std::abs(std::log2(block)) + 2 * std::abs(std::log2(threads))};
  };
}

}  // namespace launchfit::test
