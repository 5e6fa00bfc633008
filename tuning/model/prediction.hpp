#pragma once

#include <vector>

#include <launchfit/problem_size.hpp>
#include <launchfit/space.hpp>

namespace launchfit::detail::inline tuning {

/// The winner at another size.
struct Neighbour {
  Parameters parameters{};
  ProblemSize size{};
  double doublings = 0;  ///< How far away that is, summed over the axes.
};

/// Up to `most` configurations of the space, those most like the neighbours' first. Nearer ones
/// count for more, and several outvote one whose win was luck. None without neighbours. They come
/// from the ranking, if the space holds any of it, and its order settles ties.
std::vector<Parameters> most_alike(const Space& space, const std::vector<Parameters>& ranking,
                                   const std::vector<Neighbour>& neighbours, std::size_t most);

}  // namespace launchfit::detail::inline tuning
