#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "service/src/answer.hpp"
#include "service/src/plan.hpp"

namespace launchfit::detail {

/// An answer, which serves every amount of dynamic memory in one class.
struct CachedAnswer {
  struct Key {
    const Plan* plan = nullptr;
    Cell cell{};
    int memory_class = 0;
    bool is_learned = false;
    [[nodiscard]] std::uint64_t hash() const {
      return reinterpret_cast<std::uintptr_t>(plan) + (is_learned ? 1 : 0) +
             (static_cast<std::uint64_t>(memory_class) << 32U) + (cell.number() << 48U);
    }
    bool operator==(const Key&) const = default;
  };

  Answer answer;
  int memory_class;
  bool is_learned;

  [[nodiscard]] Key key() const {
    return {&answer.plan(), answer.cell(), memory_class, is_learned};
  }
};

/// Works out plans and answers on demand, and remembers them. Finding one again takes no lock.
class Planner {
 public:
  Planner(const Options& options, const Log& log, Inputs& inputs, Gpus& gpus, IPlatform& platform)
      : options_(options), log_(log), inputs_(inputs), gpus_(gpus), platform_(platform) {}

  const Plan& plan(const Registration& kernel, const Gpu& gpu);

  [[nodiscard]] Cell cell(const Plan& plan, int usage, const ProblemSize& size) const;

  /// With `learned`, which must be the same in every call for the cell, the final answer.
  const Answer& answer(const Plan& plan, const Cell& cell, int dynamic_memory,
                       const LaunchConfiguration* learned = nullptr);

  /// Throws DeviceError naming the kernel.
  std::unique_ptr<ILoadedKernel> load(const Registration& kernel, const Gpu& gpu);

  [[nodiscard]] Gpus& gpus() const { return gpus_; }

  /// The plans that have answered a look-up.
  [[nodiscard]] std::set<const Plan*> used_plans() const;

 private:
  const Plan& add_plan(const Registration& kernel, const Gpu& gpu);
  const CachedAnswer& add_answer(const CachedAnswer::Key& question, int dynamic_memory,
                                 const LaunchConfiguration* learned);
  std::optional<Fit> first_legal(const std::vector<const AcceptedBand*>& bands,
                                 const CachedAnswer::Key& question, const LaunchRules& rules,
                                 int dynamic_memory);
  void report_frozen_without_band(const Plan& plan) const;

  /// True the first time that it is asked about `subject`.
  bool is_news(const void* subject);

  const Options& options_;
  const Log& log_;
  Inputs& inputs_;
  Gpus& gpus_;
  IPlatform& platform_;
  ConcurrentIndex<Plan> plans_;
  ConcurrentIndex<CachedAnswer> answers_;
  std::set<const void*> reported_;
};

}  // namespace launchfit::detail
