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
    std::int64_t memory_class = 0;
    [[nodiscard]] std::uint64_t hash() const {
      return reinterpret_cast<std::uintptr_t>(plan) +
             (static_cast<std::uint64_t>(memory_class) << 32U);
    }
    bool operator==(const Key&) const = default;
  };

  Answer answer;
  Key question;

  [[nodiscard]] Key key() const { return question; }
};

/// Works out plans and answers on demand, and remembers them. Finding one again takes no lock.
class Planner {
 public:
  Planner(const Options& options, const Log& log, Inputs& inputs, Gpus& gpus, IPlatform& platform);

  const Plan& plan(const Registration& kernel, const Gpu& gpu);

  const Answer& answer(const Registration& kernel, const Gpu& gpu, int dynamic_memory);

  [[nodiscard]] Gpus& gpus() const { return gpus_; }

  /// The plans that have answered a look-up.
  [[nodiscard]] std::set<const Plan*> used_plans() const;

  /// The percentage whose bands are served.
  [[nodiscard]] int usage() const { return usage_; }

 private:
  const Plan& add_plan(const Registration& kernel, const Gpu& gpu);
  const CachedAnswer& add_answer(const CachedAnswer::Key& question, int dynamic_memory);
  std::unique_ptr<ILoadedKernel> load(const Registration& kernel, const Gpu& gpu);

  /// True the first time that it is asked about `subject`.
  bool is_news(const void* subject);

  const Options& options_;
  const Log& log_;
  Inputs& inputs_;
  Gpus& gpus_;
  IPlatform& platform_;
  int usage_;
  ConcurrentIndex<Plan> plans_;
  ConcurrentIndex<CachedAnswer> answers_;
  std::set<const void*> reported_;
};

}  // namespace launchfit::detail
