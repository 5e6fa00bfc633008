#include "tuning/search/point_searcher.hpp"

#include <cmath>

namespace launchfit {
namespace detail::inline tuning {
namespace {

class ExhaustiveSearcher final : public PointSearcher {
 public:
  using PointSearcher::PointSearcher;

 protected:
  std::optional<Point> choose() override { return explorer_.next(taken_); }
};

class RandomSearcher final : public PointSearcher {
 public:
  using PointSearcher::PointSearcher;

 protected:
  std::optional<Point> choose() override { return explorer_.draw(taken_, random_); }
};

}  // namespace

std::vector<Parameters> PointSearcher::propose(std::size_t most) {
  std::vector<Parameters> proposals;
  while (proposals.size() < most) {
    const std::optional<Point> point = choose();
    if (!point) break;
    taken_.insert(*point);
    proposals.push_back(explorer_.model().parameters_of(*point));
  }
  return proposals;
}

void PointSearcher::observe(const Observation& result) {
  const std::optional<Point> point = explorer_.model().point_of(result.parameters);
  if (!point) {
    throw ArgumentError("the searcher was told of " + result.parameters.text() +
                        ", which is not in its space");
  }
  taken_.insert(*point);
  learn(*point, std::isfinite(result.time_us.value_or(0)) ? result.time_us : std::nullopt);
}

}  // namespace detail::inline tuning

std::unique_ptr<ISearcher> exhaustive_search(const SearchStart& start) {
  return std::make_unique<detail::ExhaustiveSearcher>(start);
}

std::unique_ptr<ISearcher> random_search(const SearchStart& start) {
  return std::make_unique<detail::RandomSearcher>(start);
}

}  // namespace launchfit
