#include "tuning/model/prediction.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tuning/space/model.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// A larger space is looked at only this far, besides the neighbours' own configurations.
constexpr std::size_t most_compared = 50'000;

/// In doublings of a number. It is so many that the vote on an algorithm comes before any other.
constexpr double another_choice = 1000;

double unlikeness(const Value& a, const Value& b) {
  if (a == b) return 0;
  const std::optional<double> first = a.try_as<double>();
  const std::optional<double> second = b.try_as<double>();
  if (!first || !second) return another_choice;
  // About the logarithm of their ratio, and defined at and below 0 too.
  return std::abs(std::asinh(*first) - std::asinh(*second)) / std::numbers::ln2;
}

/// A parameter that only one of them has is paid for by the choice that it depends on.
double unlikeness(const Parameters& candidate, const Parameters& winner) {
  double sum = 0;
  for (const auto& [name, value] : candidate) {
    if (const Value* const theirs = winner.find(name)) sum += unlikeness(value, *theirs);
  }
  return sum;
}

std::vector<Parameters> candidates_of(const Space& space, const std::vector<Parameters>& ranking,
                                      const std::vector<Neighbour>& neighbours) {
  std::vector<Parameters> candidates;
  const auto admit = [&](const Parameters& parameters) {
    if (const std::optional<Point> point = space.model().point_of(parameters))
      candidates.push_back(space.model().parameters_of(*point));
  };
  std::ranges::for_each(ranking, admit);
  if (!candidates.empty()) return candidates;
  candidates = space.list(most_compared);
  std::ranges::for_each(neighbours, admit, &Neighbour::parameters);
  return candidates;
}

}  // namespace

std::vector<Parameters> most_alike(const Space& space, const std::vector<Parameters>& ranking,
                                   const std::vector<Neighbour>& neighbours, std::size_t most) {
  if (neighbours.empty()) return {};
  std::vector<Parameters> candidates = candidates_of(space, ranking, neighbours);
  std::vector<std::pair<double, std::size_t>> order;
  for (const Parameters& candidate : candidates) {
    double cost = 0;
    for (const Neighbour& neighbour : neighbours)
      cost += unlikeness(candidate, neighbour.parameters) / std::pow(0.5 + neighbour.doublings, 2);
    order.emplace_back(cost, order.size());
  }
  std::ranges::sort(order);
  order.resize(std::min(order.size(), most));
  std::vector<Parameters> best;
  best.reserve(order.size());
  for (const auto& [cost, index] : order) best.push_back(std::move(candidates[index]));
  return best;
}

}  // namespace launchfit::detail::inline tuning
