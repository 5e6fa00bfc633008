// Which candidates a search asks for next.

#include <algorithm>
#include <cmath>

#include "service/learning/online_search.hpp"
#include "service/learning/search_thresholds.hpp"

namespace launchfit::detail::inline service {
namespace {

bool are_neighbours(const Position& a, const Position& b) {
  constexpr float step = 1.05F;
  return std::abs(a.block - b.block) < step && std::abs(a.threads - b.threads) < step &&
         std::abs(a.width - b.width) < step;
}

float distance(const Position& a, const Position& b) {
  return std::abs(a.block - b.block) + std::abs(a.threads - b.threads) +
         std::abs(a.width - b.width);
}

bool lies_between(const Position& middle, const Position& a, const Position& b) {
  constexpr float slack = 0.2F;
  return distance(a, middle) + distance(middle, b) < distance(a, b) + slack;
}

}  // namespace

/// Those with samples, best first. One lucky sample does not outrank many good ones.
std::vector<std::size_t> OnlineSearch::ranking() const {
  std::vector<std::size_t> ranked;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (estimates_.count(i) > 0) ranked.push_back(i);
  }
  std::ranges::sort(ranked, {}, [&](std::size_t i) {
    return estimates_.cost(i) + estimates_.noise() / std::sqrt(estimates_.count(i));
  });
  return ranked;
}

std::vector<std::size_t> OnlineSearch::untried(const std::vector<std::size_t>& ranked) const {
  // Each untried size needs many samples when they are noisy, so fewer can be afforded.
  const bool is_noisy = estimates_.noise() > thresholds::noisy;
  const std::ptrdiff_t most_tried = std::min(budget_.search / 3, is_noisy ? 44 : 72);
  const auto is_new = [&](std::size_t i) {
    return i != incumbent && estimates_.count(i) == 0 && records_[i].awaited == 0 &&
           is_askable(i) && !is_beyond_a_loser(i, ranked);
  };
  std::vector<std::size_t> found;
  std::vector<std::pair<double, std::size_t>> near;
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    if (!is_new(i)) continue;
    if (candidates_[i].is_seed) {
      found.push_back(i);
      continue;
    }
    for (std::size_t place = 0; place < std::min<std::size_t>(ranked.size(), 3); ++place) {
      const Position& good = candidates_[ranked[place]].position;
      const bool is_known =
          !is_noisy || estimates_.count(ranked[place]) >= thresholds::enough_when_noisy;
      if (!is_known || !are_neighbours(good, candidates_[i].position)) continue;
      if (estimates_.cost(ranked[place]) > estimates_.cost(leader_) + thresholds::promising)
        continue;
      near.emplace_back(distance(good, candidates_[i].position) + 0.6 * static_cast<double>(place),
                        i);
      break;
    }
  }
  std::ranges::sort(near);
  const auto awaited = std::ranges::count_if(
      records_, [](const Record& record) { return record.kept == 0 && record.awaited > 0; });
  for (const auto& [remoteness, candidate] : near) {
    if (std::ssize(ranked) + awaited + std::ssize(found) < most_tried) found.push_back(candidate);
  }
  return found;
}

/// Those that could still be worthwhile against the leader, likeliest first, and the leader.
std::vector<std::size_t> OnlineSearch::rivals(const std::vector<std::size_t>& ranked) const {
  constexpr std::size_t most_rivals = 16;
  const auto doubt = [&](std::size_t i, int more) {
    return estimates_.noise() / std::sqrt(estimates_.count(i) + records_[i].awaited + more);
  };
  std::vector<std::pair<double, std::size_t>> hopes;
  for (const std::size_t i : ranked) {
    for (int more = 0; more < 4 && i != leader_ && is_askable(i); ++more) {
      const double error = std::hypot(doubt(i, more), doubt(leader_, 0));
      const double at_best = estimates_.cost(i) - thresholds::plausible * error;
      if (at_best < estimates_.cost(leader_) - std::max(thresholds::worthwhile, indifference_)) {
        hopes.emplace_back(estimates_.cost(i) - thresholds::plausible * doubt(i, more), i);
      }
    }
  }
  std::ranges::sort(hopes);
  hopes.resize(std::min(hopes.size(), most_rivals));
  std::vector<std::size_t> again;
  again.reserve(hopes.size() + 1);
  for (const auto& [hope, candidate] : hopes) again.push_back(candidate);

  if (ranked.empty() || !is_askable(leader_)) return again;
  if (!again.empty() || samples_lacking(leader_) > 0) again.push_back(leader_);
  return again;
}

/// Whether a much slower size lies between this one and the leader. Such a size is seldom fast.
bool OnlineSearch::is_beyond_a_loser(std::size_t candidate,
                                     const std::vector<std::size_t>& ranked) const {
  const Position& here = candidates_[candidate].position;
  return std::ranges::any_of(ranked, [&](std::size_t loser) {
    const double behind = estimates_.cost(loser) - estimates_.cost(leader_);
    return behind > thresholds::hopeless + estimates_.error(loser, leader_) &&
           lies_between(candidates_[loser].position, candidates_[leader_].position, here);
  });
}

}  // namespace launchfit::detail::inline service
