#pragma once

#include <launchfit/model.hpp>
#include "campaign/sizes.hpp"
#include "campaign/task_state.hpp"
#include "tuning/engine/engine.hpp"

namespace launchfit::detail::inline campaign {

/// What is known of one shape without a GPU.
struct Outline {
  Space space{};
  Parameters first{};  ///< The default configuration.
  std::string tool{};  ///< With the next two, where its winner is kept.
  int index = 0;
  ProblemSize size{};
  SearchKind search = SearchKind::Model;
  StopRules budget{};
  std::string objective{};  ///< As a profile keeps it.
};

/// How a task's tuning ended. If it was not interrupted, it has a winner or a fault.
struct TaskResult {
  std::optional<Winner> winner{};
  std::string fault{};
  bool was_interrupted = false;
  std::size_t configurations = 0;
  std::size_t resumed = 0;
};

/// `winner` counts only if the tuning came to its end.
TaskResult result_of(const Engine& engine, const DeviceKey& device, const std::string& tool,
                     const std::optional<TunedVariant>& winner);

/// What one task is to do.
struct Assignment {
  const PlannedTask& task;
  Observer& observer;
  std::filesystem::path journal{};
  std::vector<History> history{};
  int device = 0;
  /// Records the result and ends the process, for a task whose GPU work never returns.
  std::function<void(const TaskResult&)> give_up{};
};

/// What a campaign tunes: a problem file, or a bundled family.
class ITuningTarget {
 public:
  virtual ~ITuningTarget() = default;

  [[nodiscard]] virtual std::string title() const = 0;
  [[nodiscard]] virtual std::vector<SizeAxis> axes() const = 0;

  /// Changes with whatever in the target would change a result. Gives `stored` if that is what an
  /// earlier release made of this same target.
  [[nodiscard]] virtual std::string digest(std::string_view stored) const = 0;

  [[nodiscard]] virtual Outline outline(const Shape& shape) const = 0;

  /// What `build_of` gives for a winner of today's kernel. `stored` is as for `digest`.
  [[nodiscard]] virtual std::string build(const Shape& shape, std::string_view stored) const = 0;

  [[nodiscard]] virtual Rate rate(const TunedVariant& winner) const = 0;

  /// On the GPU, from where the journal left off, until done or `is_interrupted()`.
  [[nodiscard]] virtual TaskResult tune(const Assignment& assignment) const = 0;
};

/// `work` must outlive the result. They throw InputError.
std::unique_ptr<ITuningTarget> problem_target(const Work& work);
std::unique_ptr<ITuningTarget> family_target(const Work& work, const model::Device& planned);

inline std::unique_ptr<ITuningTarget> target_of(const Work& work, const model::Device& planned) {
  return work.family.empty() ? problem_target(work) : family_target(work, planned);
}

/// The part of a fingerprint that decides whether a variant is served. Empty if it always is.
inline std::string build_of(const TunedVariant& variant) {
  return variant.origin == Origin::Pinned
             ? ""
             : variant.fingerprint.substr(0, variant.fingerprint.find('-'));
}

/// The campaign's searcher and budget, or else the target's own.
SearchOptions search_for(const Work& work, const Outline& outline, const Assignment& assignment);

}  // namespace launchfit::detail::inline campaign
