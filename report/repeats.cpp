#include <cmath>
#include <utility>

#include "profiles/src/variants.hpp"
#include "report/contents.hpp"

namespace launchfit::detail::inline report {
namespace {

/// By name and value. Values are compared as text, since results files do not keep their types.
bool is_same_configuration(const Parameters& a, const Parameters& b) {
  return sorted_text(a) == sorted_text(b);
}

bool is_same_time(double a_us, double b_us) { return std::abs(a_us - b_us) <= 1e-4 * b_us; }

/// Whether all results of `part` are in `whole`, in the same order.
bool is_start_of(const SearchLog& part, const SearchLog& whole) {
  if (part.is_labelled && whole.is_labelled &&
      (part.size != whole.size || part.kernel != whole.kernel))
    return false;
  return part.gpu == whole.gpu && part.results.size() <= whole.results.size() &&
         std::equal(part.results.begin(), part.results.end(), whole.results.begin(),
                    [](const TrialRecord& a, const TrialRecord& b) {
                      return is_same_time(a.time_us(), b.time_us()) &&
                             is_same_configuration(a.parameters, b.parameters);
                    }) &&
         best_of(part.results) != nullptr;
}

/// Results files of earlier releases do not name their winner, and then the names must agree.
bool is_winner_of(const ProfileChoice& choice, const SearchLog& search) {
  if (choice.gpu != search.gpu || choice.origin != Origin::Tuned) return false;
  if (const std::optional<TrialRecord>& verdict = search.verdict;
      verdict && is_same_time(choice.time_us, verdict->time_us()))
    return is_same_configuration(choice.parameters, verdict->parameters);
  if (search.is_labelled && choice.size != search.size) return false;
  const bool has_its_name = choice.kernel == search.kernel.substr(0, search.kernel.find('<'));
  return std::ranges::any_of(search.results, [&](const TrialRecord& trial) {
    return ((has_its_name && !search.verdict) || is_same_time(trial.time_us(), choice.time_us)) &&
           !trial.has_failed() && is_same_configuration(choice.parameters, trial.parameters);
  });
}

void take_labels(SearchLog& search, const std::string& kernel, const std::string& size) {
  if (std::exchange(search.is_labelled, true)) return;
  search.kernel = kernel;
  search.size = size;
}

}  // namespace

void ReportContents::merge_repeats() {
  std::vector<SearchLog> kept;
  for (SearchLog& search : searches) {
    const auto same = std::ranges::find_if(kept, [&](const SearchLog& other) {
      return is_start_of(search, other) || is_start_of(other, search);
    });
    if (same == kept.end()) {
      kept.push_back(std::move(search));
      continue;
    }
    if (search.results.size() > same->results.size()) std::swap(search, *same);
    if (search.is_labelled) take_labels(*same, search.kernel, search.size);
    if (!same->verdict && search.results.size() == same->results.size())
      same->verdict = std::move(search.verdict);
  }
  searches = std::move(kept);
  std::erase_if(choices, [&](const ProfileChoice& choice) {
    const auto search =
        std::ranges::find_if(searches, std::bind_front(is_winner_of, std::cref(choice)));
    if (search == searches.end()) return false;
    take_labels(*search, choice.kernel, choice.size);
    if (search->verdict) return true;
    const auto winner = std::ranges::find_if(search->results, [&](const TrialRecord& trial) {
      return is_same_configuration(choice.parameters, trial.parameters);
    });
    TrialRecord& verdict = search->verdict.emplace(*winner);
    verdict.measurements[time_measurement].value = choice.time_us;
    verdict.default_us =
        choice.gain > 0 ? choice.time_us * choice.gain : search->results.front().time_us();
    return true;
  });
}

}  // namespace launchfit::detail::inline report
