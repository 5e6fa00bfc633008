#include "tests/tuning/simulated_backend.hpp"

#include <cstring>

namespace launchfit::test {
namespace {

class SimulatedBackend final : public detail::IMeasurementBackend {
 public:
  SimulatedBackend(SimulatedBackends& backends, const TuningProblem& problem)
      : backends_(backends) {
    for (const Buffer& buffer : problem.in_place) {
      backups_.emplace_back(buffer,
                            std::string{static_cast<const char*>(buffer.data), buffer.bytes});
    }
  }

  void read(const Buffer& from, void* to) override { std::memcpy(to, from.data, from.bytes); }

  void write(const Buffer& to, const void* from) override {
    std::memset(to.data, 0xff, to.bytes);
    if (from != nullptr) std::memcpy(to.data, from, to.bytes);
  }

  void restore_in_place() override {
    for (const auto& [buffer, bytes] : backups_) write(buffer, bytes.data());
  }

  void run(const detail::LaunchCall& call) override { call(nullptr); }

  double time_us(const detail::LaunchCall& call, int iterations) override {
    ++backends_.timed_batches;
    backends_.batch_noise = 1 + backends_.noise * std::normal_distribution{}(backends_.random);
    const double started = backends_.now_us;
    for (int i = 0; i < iterations; ++i) call(nullptr);
    backends_.now_us += backends_.clock_cost_us;
    return (backends_.now_us - started) / iterations;
  }

  double clock_share() override { return backends_.clock_share(); }

 private:
  SimulatedBackends& backends_;
  std::vector<std::pair<Buffer, std::string>> backups_;
};

}  // namespace

std::unique_ptr<detail::IMeasurementBackend> SimulatedBackends::open(
    const detail::Target& /*target*/, const TuningProblem& problem,
    const TimingOptions& /*timing*/) {
  if (is_full) throw detail::NoRoomToTune("the GPU has no room");
  return std::make_unique<SimulatedBackend>(*this, problem);
}

WithSimulatedBackend::WithSimulatedBackend() {
  options.output_sizes = false;
  problem.name = "Tool";
  problem.space.add("block", {256, 64, 128, 512});
  costs(
      [](const Parameters& parameters) { return 1000 + std::abs(parameters.get("block") - 128); });
}

void WithSimulatedBackend::costs(std::function<double(const Parameters&)> cost_us) {
  problem.launch = [this, cost_us = std::move(cost_us)](const Variant& variant,
                                                        CUstream_st* /*stream*/) {
    ++calls;
    backends.spend(cost_us(variant.parameters));
  };
}

}  // namespace launchfit::test
