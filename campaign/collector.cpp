#include "campaign/collector.hpp"

#include "campaign/target_profile.hpp"
#include "profiles/src/save.hpp"
#include "tuning/formats/journal.hpp"

namespace launchfit::detail::inline campaign {
namespace {

bool is_same_result(const TunedVariant& a, const TunedVariant& b) {
  return a.parameters == b.parameters && a.time_us == b.time_us;
}

/// Null if the kernel is no longer what the plan judged the profile by.
std::unique_ptr<ITuningTarget> unchanged_target(const Plan& plan) {
  try {
    auto target = target_of(plan.work, model::Device::bundled("H100"));
    return target->digest(plan.target_digest) == plan.target_digest ? std::move(target) : nullptr;
  } catch (const InputError&) {
    return nullptr;
  }
}

bool is_disputed(const CampaignFolder& folder, const std::vector<std::string>& parts,
                 const Winner& winner) {
  if (!has_check_by_default(winner.variant.checks)) return false;
  // Every part has run the default configuration.
  std::set<std::string> agreeing;
  std::size_t contradicting = 0;
  for (const std::string& part : parts) {
    const std::vector<JournalRun> runs = read_journal(folder.journal(part));
    if (runs.empty()) continue;
    for (const TrialRecord& trial : runs.back().results) {
      if (!trial.has_failed()) agreeing.insert(trial.parameters.text());
      if (trial.contradicts()) ++contradicting;
    }
  }
  return contradicting > agreeing.size();
}

/// Earlier releases gave the same build of a problem's kernel another digest.
bool is_todays_build(const Plan& plan, const ITuningTarget& target, const TunedVariant& stored) {
  return plan.work.family.empty() && !build_of(stored).empty() &&
         target.build({}, build_of(stored)) == build_of(stored);
}

struct Decision {
  const char* action;
  std::optional<TunedVariant> to_save{};
};

Decision decide(const TunedVariant& stored, TunedVariant winner, const Plan& plan,
                const ITuningTarget* unchanged) {
  const bool is_plan_current = unchanged != nullptr;
  const bool is_same_build = build_of(stored) == build_of(winner) ||
                             (is_plan_current && is_todays_build(plan, *unchanged, stored));
  // The plan judged a family's entries by one GPU's space, which need not be this one's.
  winner.supersedes = is_plan_current && plan.outdated.contains(mark_of(stored)) &&
                      (!is_same_build || plan.work.family.empty());
  const Replacement replacement = decide_replacement(
      stored, winner.supersedes ? StoredWinner::Unusable : StoredWinner::Comparable, winner);
  if (replacement == Replacement::KeepPinned) return {"kept: the profile's is pinned"};
  if (winner.supersedes) return {"replaced", winner};
  if (!is_same_build && (!is_plan_current || !build_of(stored).empty()))
    return {"kept: the profile's is of another build; plan again"};
  if (replacement == Replacement::KeepFaster || stored.time_us == winner.time_us) {
    Decision decision{is_same_result(stored, winner) ? "unchanged"
                                                     : "kept: the profile's is faster"};
    // A whole search has not beaten it.
    if (!stored.cut_short.empty() && winner.cut_short.empty())
      decision.to_save.emplace(stored).cut_short.clear();
    return decision;
  }
  if (replacement == Replacement::KeepFinished) return {"kept: the profile's is of a whole search"};
  return {"replaced", winner};
}

Entry& entry_for(Profile& profile, const Winner& winner) {
  const auto found = std::ranges::find_if(profile, [&](const Entry& entry) {
    return entry.device == winner.device && entry.tool == winner.tool;
  });
  return found == profile.end() ? profile.emplace_back(Entry{winner.device, winner.tool}) : *found;
}

}  // namespace

std::vector<SizeWinner> size_winners(const CampaignFolder& folder, const CampaignStatus& campaign) {
  std::vector<SizeWinner> winners;
  std::vector<std::uint64_t> parts_missing;
  std::map<std::string, std::vector<std::string>> parts;
  for (const TaskStatus& status : campaign.tasks) {
    if (status.task->part.count > 1 && status.state)
      parts[status.task->size].push_back(status.task->name());
    const Winner* const winner = status.winner();
    if (winner == nullptr) continue;
    // A size's tasks are together in the plan.
    std::size_t at = winners.size();
    for (std::size_t i = at; i > 0 && winners[i - 1].size == status.task->size; --i) {
      if (winners[i - 1].winner.device == winner->device) at = i - 1;
    }
    if (at == winners.size()) {
      winners.push_back({status.task->size, *winner});
      parts_missing.push_back(status.task->part.count);
    }
    if (is_better(winner->variant, winners[at].winner.variant)) winners[at].winner = *winner;
    winners[at].is_whole = --parts_missing[at] == 0;
  }
  for (SizeWinner& found : winners) {
    found.is_disputed = is_disputed(folder, parts[found.size], found.winner);
    if (!found.is_whole) found.winner.variant.cut_short = to_string(StopReason::Interrupted);
  }
  return winners;
}

void save_winners(const Plan& plan, std::vector<SizeWinner>& winners) {
  const TargetProfile target{plan.profile};
  const std::unique_ptr<ITuningTarget> unchanged = unchanged_target(plan);
  std::map<std::filesystem::path, Profile> additions;
  for (SizeWinner& found : winners) {
    if (found.is_disputed) {
      found.action = "not saved";
      continue;
    }
    const Winner& winner = found.winner;
    const std::optional<TargetProfile::Stored> stored = target.served(winner);
    found.file = stored ? *stored->file : target.file_for(winner.device);
    const auto [action, to_save] =
        stored ? decide(*stored->variant, winner.variant, plan, unchanged.get())
               : Decision{"added", winner.variant};
    found.action = action;
    if (to_save) entry_for(additions[found.file], winner).variants.push_back(*to_save);
  }
  for (const auto& [file, profile] : additions) save_profile(profile, file);
}

}  // namespace launchfit::detail::inline campaign
