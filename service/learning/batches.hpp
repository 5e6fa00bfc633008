#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "service/learning/online_search.hpp"

namespace launchfit::detail::inline service {

/// Turns several launches of a candidate into one sample. Under load a launch's duration depends so
/// much on what runs beside it that one alone says little.
class Batches {
 public:
  static constexpr int launches = 8;

  /// The candidate for one more launch. It asks the search once for each batch.
  std::size_t next(OnlineSearch& search);

  /// Whether `next` would go on with a batch that has begun.
  [[nodiscard]] bool is_under_way() const { return !owed_.empty(); }

  /// The candidate was handed out but not run. It is handed out again, until many misses in a row
  /// make the search discard it.
  void miss(std::size_t candidate, OnlineSearch& search);

  /// Gives the geometric mean of the candidate's last batch, once that is full.
  std::optional<Timing> add(std::size_t candidate, const Timing& timing);

 private:
  struct Sums {
    int count = 0;
    int misses = 0;  ///< Since the last launch that was timed.
    double log_time = 0;
    double log_items = 0;
    double time_taken = 0;
  };

  Sums& sums_of(std::size_t candidate);

  std::vector<std::size_t> owed_;  ///< A candidate for each launch that is yet to be handed out.
  std::vector<Sums> sums_;
};

}  // namespace launchfit::detail::inline service
