#include "tools/tune/standings.hpp"

namespace launchfit::tools {
namespace {

using detail::Point;

constexpr std::size_t most_finalists = 8;
constexpr double finalists_within = 1.05;

}  // namespace

void Standings::add(const Point& point, const Record& record, std::size_t line) {
  verdict_ = record.is_final ? std::optional{record} : std::nullopt;
  if (record.is_final) return;
  const auto [place, is_new] = results_.try_emplace(point);
  const Point* const key = &place->first;
  Standing& standing = place->second;
  if (!is_new) {
    --counts_.at(static_cast<std::size_t>(standing.fate));
    ranking_.erase({standing.score_us, standing.line, key});
  }
  standing = {record.fate, record.time_us, record.score_us, record.error, line};
  ++counts_.at(static_cast<std::size_t>(record.fate));
  examples_.try_emplace(record.fate, record);
  if (record.is_twin) {
    ++twins_;
    return;
  }
  if (!record.launch.empty()) by_launch_.try_emplace(record.launch, key);
  if (record.fate != Fate::Measured) return;
  ranking_.emplace(record.score_us, line, key);
  if (first_measured_ == nullptr) first_measured_ = key;
}

const Standings::Standing* Standings::find(const Point& point) const {
  const auto found = results_.find(point);
  return found == results_.end() ? nullptr : &found->second;
}

bool Standings::is_measured(const Point& point) const {
  return results_.contains(point) && results_.at(point).fate == Fate::Measured;
}

const Point* Standings::twin_of(const std::string& launch) const {
  const auto found = by_launch_.find(launch);
  return found == by_launch_.end() ? nullptr : found->second;
}

const Point* Standings::leader() const {
  return ranking_.empty() ? nullptr : std::get<const Point*>(*ranking_.begin());
}

const Point* Standings::reference() const {
  if (is_measured(default_)) return &default_;
  return first_measured_ != nullptr && is_measured(*first_measured_) ? first_measured_ : leader();
}

std::vector<Point> Standings::finalists() const {
  std::vector<Point> best;
  for (const auto& [score_us, line, point] : ranking_) {
    if (best.size() == most_finalists ||
        score_us > finalists_within * std::get<double>(*ranking_.begin()))
      break;
    best.push_back(*point);
  }
  return best;
}

const Record* Standings::example(Fate fate) const {
  return count(fate) == 0 ? nullptr : &examples_.at(fate);
}

}  // namespace launchfit::tools
