#include "tests/tuning/simulated_lab.hpp"

#include <cstring>

namespace launchfit::test {
namespace {

class SimulatedBench final : public detail::IBench {
 public:
  SimulatedBench(SimulatedLab& lab, const TuningProblem& problem) : lab_(lab) {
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

  void run(const detail::Call& call) override { call(nullptr); }

  double time_us(const detail::Call& call, int iterations) override {
    ++lab_.timed_batches;
    lab_.batch_noise = 1 + lab_.noise * std::normal_distribution{}(lab_.random);
    const double started = lab_.now_us;
    for (int i = 0; i < iterations; ++i) call(nullptr);
    lab_.now_us += lab_.clock_cost_us;
    return (lab_.now_us - started) / iterations;
  }

  double seconds() override { return lab_.now_us / 1e6; }

 private:
  SimulatedLab& lab_;
  std::vector<std::pair<Buffer, std::string>> backups_;
};

}  // namespace

std::unique_ptr<detail::IBench> SimulatedLab::open(const detail::Target& /*target*/,
                                                   const TuningProblem& problem,
                                                   const TimingOptions& /*timing*/) {
  if (is_full) throw detail::NoRoomToTune("the GPU has no room");
  return std::make_unique<SimulatedBench>(*this, problem);
}

WithLab::WithLab() {
  options.output_sizes = false;
  problem.name = "Tool";
  problem.space.add("block", {256, 64, 128, 512});
  costs(
      [](const Parameters& parameters) { return 1000 + std::abs(parameters.get("block") - 128); });
}

void WithLab::costs(std::function<double(const Parameters&)> cost_us) {
  problem.launch = [this, cost_us = std::move(cost_us)](const Variant& variant,
                                                        CUstream_st* /*stream*/) {
    ++calls;
    lab.spend(cost_us(variant.parameters));
  };
}

}  // namespace launchfit::test
