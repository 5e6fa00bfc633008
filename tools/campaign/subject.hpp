#pragma once

#include <launchfit/model.hpp>
#include "tools/campaign/sizes.hpp"
#include "tools/campaign/task_state.hpp"

namespace launchfit::tools {

/// What is known of one shape without a GPU.
struct Outline {
  Space space{};
  Parameters first{};  ///< The default configuration.
  std::string tool{};  ///< With the next two, where its winner is kept.
  int index = 0;
  ProblemSize size{};
  detail::SearchKind search = detail::SearchKind::Model;
  StopRules budget{};
};

/// What one task is to do.
struct Assignment {
  const PlannedTask& task;
  std::filesystem::path journal{};
  std::vector<History> history{};
  int device = 0;
};

/// How a task's tuning ended. If it was not interrupted, it has a winner or a fault.
struct Tuned {
  std::optional<Winner> winner{};
  std::string fault{};
  bool was_interrupted = false;
  std::size_t configurations = 0;
  std::size_t resumed = 0;
};

/// What a campaign tunes: a problem file, or a bundled family.
class ISubject {
 public:
  virtual ~ISubject() = default;

  [[nodiscard]] virtual std::string title() const = 0;
  [[nodiscard]] virtual std::vector<SizeAxis> axes() const = 0;

  /// Changes with whatever in the subject would change a result.
  [[nodiscard]] virtual std::string digest() const = 0;

  [[nodiscard]] virtual Outline outline(const Shape& shape) const = 0;

  /// What `build_of` gives for a winner of today's kernel.
  [[nodiscard]] virtual std::string build(const Shape& shape) const = 0;

  [[nodiscard]] virtual Rate rate(const detail::TunedVariant& winner) const = 0;

  /// On the GPU, from where the journal left off, until done or `detail::is_interrupted()`.
  [[nodiscard]] virtual Tuned tune(const Assignment& assignment) const = 0;
};

/// `work` must outlive the result. They throw InputError.
std::unique_ptr<ISubject> problem_subject(const Work& work);
std::unique_ptr<ISubject> family_subject(const Work& work, const model::Device& planned);

inline std::unique_ptr<ISubject> subject_of(const Work& work, const model::Device& planned) {
  return work.family.empty() ? problem_subject(work) : family_subject(work, planned);
}

/// The part of a fingerprint that decides whether a variant is served. Empty if it always is.
inline std::string build_of(const detail::TunedVariant& variant) {
  return variant.origin == Origin::Pinned
             ? ""
             : variant.fingerprint.substr(0, variant.fingerprint.find('-'));
}

/// The campaign's searcher and budget, or else the subject's own.
SearchOptions search_for(const Work& work, const Outline& outline, const Assignment& assignment);

}  // namespace launchfit::tools
