#pragma once

#include "campaign/status.hpp"

namespace launchfit::detail::inline campaign {

/// The best of one size's tasks on one kind of GPU.
struct SizeWinner {
  std::string size{};
  Winner winner{};
  bool is_whole = true;  ///< All the size's tasks are done, and on this kind of GPU.
  /// Over all its parts, most configurations contradict the default. It is then not saved.
  bool is_disputed = false;
  std::filesystem::path file{};
  std::string action{};  ///< What became of it, as `added` or `kept: the profile's is faster`.
};

/// In the plan's order. One that is not whole is marked as cut short.
std::vector<SizeWinner> size_winners(const CampaignFolder& folder, const CampaignStatus& campaign);

/// Merges them into the plan's profile, and fills in their files and actions.
void save_winners(const Plan& plan, std::vector<SizeWinner>& winners);

}  // namespace launchfit::detail::inline campaign
