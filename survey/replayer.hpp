#pragma once

#include <span>

#include "survey/replay/messages.hpp"

namespace launchfit::detail::inline survey {

/// One captured launch, whose own sizes give the program's results again.
struct ReplayedLaunch {
  Launch own{};
  bool is_cooperative = false;
  KernelRoom room{};
  words::Count changed_words = 0;
  bool is_disturbed = false;  ///< Checks also run it on disturbed memory.
  double weight = 1;          ///< How many of the program's launches it stands for.
};

struct CheckResult {
  enum class Kind { Same, Different, Illegal, Failed, Hung };

  Kind kind = Kind::Same;
  words::Difference difference{};
  std::string message{};  ///< Of a failure.

  [[nodiscard]] bool is_same() const { return kind == Kind::Same; }
};

/// Runs one kernel's captured launches at other sizes.
class IReplayer {
 public:
  virtual ~IReplayer() = default;

  /// Never empty.
  [[nodiscard]] virtual const std::vector<ReplayedLaunch>& launches() const = 0;

  /// The sizes must be legal.
  virtual CheckResult check(std::size_t launch, const Launch& sizes) = 0;

  /// For each of the sizes, a time for each round. Empty if one of them fails.
  virtual std::vector<std::vector<double>> times_us(std::size_t launch,
                                                    std::span<const Launch> sizes, int rounds) = 0;
};

}  // namespace launchfit::detail::inline survey
