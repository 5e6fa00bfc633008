#pragma once

#include <optional>
#include <vector>

#include <launchfit/parameters.hpp>

namespace launchfit::detail::inline tuning {

class Engine;
class ResultTable;

/// Compiles, checks and measures configurations for an `Engine`, and gives it the results through
/// its `record` functions. It may do so within the call that submits the work, or in a later
/// `poll`.
class IEvaluator {
 public:
  virtual ~IEvaluator() = default;

  /// How many new configurations it can take now. It may be 0 only while it is busy.
  [[nodiscard]] virtual std::size_t capacity() const = 0;

  /// Each is to be measured against the leader of that moment, for `Engine::record_race`.
  virtual void submit(const std::vector<Parameters>& group, Engine& engine) = 0;

  /// These are to be checked again and measured together, for `Engine::record_final`. The engine
  /// asks again, with the finalists as they then are, until it has a verdict or must stop.
  virtual void submit_final(const std::vector<Parameters>& finalists, Engine& engine) = 0;

  /// Whether any submitted work has yet to end.
  [[nodiscard]] virtual bool is_busy() const { return false; }

  /// Waits briefly for that work, and records what has ended.
  virtual void poll(Engine& /*engine*/) {}

  /// Whether that work is worth waiting for when time is up and nothing has been measured.
  [[nodiscard]] virtual bool expects_result_soon() const { return false; }

  /// A configuration that holds up the end of the search, and that another may replace.
  [[nodiscard]] virtual std::optional<Parameters> straggler() const { return std::nullopt; }
  /// Drops that one. Nothing is recorded for it.
  virtual void abandon(const Parameters& /*parameters*/) {}

  /// The search is over, so work that has not reached a GPU is dropped.
  virtual void end_search() {}

  /// How long a final would take; 0 if that is unknown.
  [[nodiscard]] virtual double seconds_for_final(const std::vector<Parameters>& /*finalists*/,
                                                 const ResultTable& /*results*/) const {
    return 0;
  }
};

}  // namespace launchfit::detail::inline tuning
