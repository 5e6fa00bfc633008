#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "service/src/plan.hpp"
#include "service/src/resolved_launch.hpp"

namespace launchfit::detail::inline service {

/// An answer, which serves every amount of dynamic memory in one class.
struct CachedAnswer {
  struct Key {
    const Plan* plan = nullptr;
    Cell cell{};
    int memory_class = 0;
    const Launch* learned = nullptr;
    [[nodiscard]] std::uint64_t hash() const {
      return reinterpret_cast<std::uintptr_t>(plan) + reinterpret_cast<std::uintptr_t>(learned) +
             (static_cast<std::uint64_t>(memory_class) << 32U) + (cell.number() << 48U);
    }
    bool operator==(const Key&) const = default;
  };

  ResolvedLaunch answer;
  int memory_class;
  const Launch* learned;

  [[nodiscard]] Key key() const { return {&answer.plan(), answer.cell(), memory_class, learned}; }
};

/// Works out plans and answers on demand, and remembers them. Finding one again takes no lock.
class Planner {
 public:
  Planner(const Options& options, const Log& log, Inputs& inputs, Gpus& gpus, IPlatform& platform)
      : options_(options), log_(log), inputs_(inputs), gpus_(gpus), platform_(platform) {}

  /// Null if it needs the kernel's code, and that does not load by the deadline of a `Demand`.
  const Plan* plan(const Registration& kernel, const Gpu& gpu, std::optional<Deadline> deadline) {
    const Plan* const known = plans_.find({&kernel, &gpu});
    return known != nullptr ? known : add_plan(kernel, gpu, deadline);
  }

  /// A legal launch for a kernel that has no plan yet. It nearly always is the one that the plan
  /// will give, but nothing is kept or logged.
  Launch estimate(const Registration& kernel, const Gpu& gpu, int usage, const Request& request);

  [[nodiscard]] Cell cell(const Plan& plan, int usage, const ProblemSize& size) const;

  /// `learned` is served in place of the plan's bands wherever it is legal. It must never change.
  /// With `Origin::Occupancy` it stands for the baseline, whatever its sizes.
  const ResolvedLaunch& answer(const Plan& plan, const Cell& cell, int dynamic_memory,
                               const Launch* learned = nullptr);

  /// Throws DeviceError naming the kernel.
  std::unique_ptr<ILoadedKernel> load(const Registration& kernel, const Gpu& gpu,
                                      std::optional<Deadline> deadline = {});

  /// Loads the kernel's code now, so that its first launch need not. Throws DeviceError.
  void load_code(const Registration& kernel, const Gpu& gpu);

  [[nodiscard]] Gpus& gpus() const { return gpus_; }

  /// The plans that have answered a look-up.
  [[nodiscard]] std::set<const Plan*> used_plans() const;

 private:
  using Refuse = std::function<void(const AcceptedBand& band, const std::string& fault)>;

  const Plan* add_plan(const Registration& kernel, const Gpu& gpu,
                       std::optional<Deadline> deadline);
  const CachedAnswer& add_answer(const CachedAnswer::Key& question, int dynamic_memory);

  /// `refuse` hears of each band that a person chose and that is illegal under `rules`.
  [[nodiscard]] ResolvedLaunch make_answer(const CachedAnswer::Key& question,
                                           const LaunchRules& rules, const Refuse& refuse) const;
  std::unique_ptr<ILoadedKernel> load_for(const Registration& kernel, const Gpu& gpu,
                                          const Demand& demand);
  void report_frozen_without_band(const Plan& plan) const;

  /// True the first time that it is asked about `subject`.
  bool is_first_report(const void* subject);

  const Options& options_;
  const Log& log_;
  Inputs& inputs_;
  Gpus& gpus_;
  IPlatform& platform_;
  ConcurrentIndex<Plan> plans_;
  ConcurrentIndex<CachedAnswer> answers_;
  std::set<const void*> reported_;
};

}  // namespace launchfit::detail::inline service
