#pragma once

#include <vector>

#include "tuning/search/gaussian_process.hpp"
#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {

/// Turns points into the model's features. It goes by the values alone, never by their names.
class Encoder {
 public:
  explicit Encoder(const SpaceModel& model);

  /// The axes that can have more than one value.
  [[nodiscard]] const std::vector<std::size_t>& axes() const { return axes_; }

  [[nodiscard]] Features encode(const Point& point) const;

 private:
  const SpaceModel& model_;
  std::vector<std::size_t> axes_;
  std::vector<std::vector<float>> places_;  ///< From 0 to 1 for each listed value of each of them.
};

}  // namespace launchfit::detail::inline tuning
