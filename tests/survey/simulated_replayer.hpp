#pragma once

#include <functional>

#include "survey/replayer.hpp"

namespace launchfit::test {

/// Runs a one-dimensional kernel on the CPU, a thread at a time, and compares memory as a worker
/// does.
class SimulatedReplayer final : public detail::IReplayer {
 public:
  using Words = std::vector<detail::words::Word>;

  struct Thread {
    std::size_t block, lane, blocks, lanes;
    std::size_t items;  ///< The launch's argument.
    Words& memory;
    int steps = 1;  ///< A kernel counts the turns of its loop, which is what takes time here.

    [[nodiscard]] std::size_t index() const { return block * lanes + lane; }
  };
  using Kernel = std::function<void(Thread&)>;

  struct Capture {
    int grid, block;
    std::size_t items;
  };

  /// It holds this many threads at once, in at most 32 blocks.
  static constexpr int resident_threads = 4096;

  /// Memory starts as zeros. A thread that goes past its end faults.
  SimulatedReplayer(Kernel kernel, std::vector<Capture> captures)
      : kernel_(std::move(kernel)), captures_(std::move(captures)) {
    detail::KernelRoom room{.sm_count = 2, .max_block = 1024};
    for (int threads = 32; threads <= room.max_block; threads += 32)
      room.resident_blocks.push_back(std::min(32, resident_threads / threads));
    for (std::size_t i = 0; i < disturbed_.size(); ++i)
      disturbed_[i] = detail::words::disturbed(zeros_.data(), zeros_.size(), i,
                                               detail::words::Disturbance::AllWords);
    for (const Capture& capture : captures_) {
      launches_.push_back(
          {.own = {{capture.grid, 1, 1, capture.block, 1, 1}}, .room = room, .is_disturbed = true});
      launches_.back().changed_words =
          check(launches_.size() - 1, launches_.back().own).difference.changed;
    }
  }

  [[nodiscard]] const std::vector<detail::ReplayedLaunch>& launches() const override {
    return launches_;
  }

  detail::CheckResult check(std::size_t launch, const Launch& sizes) override try {
    detail::words::Difference difference;
    const Words result = run(launch, sizes).first;
    const Words expected = run(launch, launches_[launch].own).first;
    const detail::words::Comparison work{disturbed_.data(), result.data(), expected.data(),
                                         result.size(), 256};
    for (std::size_t i = 0; i < result.size(); ++i)
      detail::words::compare_word(work, i, difference);
    using Kind = detail::CheckResult::Kind;
    return {difference.differing == 0 ? Kind::Same : Kind::Different, difference};
  } catch (const std::out_of_range&) {
    return {.kind = detail::CheckResult::Kind::Failed, .message = "an illegal address"};
  }

  std::vector<std::vector<double>> times_us(std::size_t launch, std::span<const Launch> sizes,
                                            int rounds) override {
    std::vector<std::vector<double>> times;
    for (const Launch& each : sizes)
      times.emplace_back(static_cast<std::size_t>(rounds), run(launch, each).second);
    return times;
  }

 private:
  [[nodiscard]] std::pair<Words, double> run(std::size_t launch, const Launch& sizes) const {
    Words memory = disturbed_;
    const auto blocks = static_cast<std::size_t>(sizes.grid_x);
    const auto lanes = static_cast<std::size_t>(sizes.block_x);
    int steps = 0;
    for (std::size_t i = 0; i < blocks * lanes; ++i) {
      Thread thread{i / lanes, i % lanes, blocks, lanes, captures_[launch].items, memory};
      kernel_(thread);
      steps = std::max(steps, thread.steps);
    }
    const int wave = std::min(32, resident_threads / sizes.block_x);
    const int waves = (sizes.grid_x + wave - 1) / wave;
    return {std::move(memory), steps * waves};
  }

  Kernel kernel_;
  std::vector<Capture> captures_;
  Words zeros_ = Words(12'000);
  Words disturbed_ = zeros_;
  std::vector<detail::ReplayedLaunch> launches_;
};

}  // namespace launchfit::test
