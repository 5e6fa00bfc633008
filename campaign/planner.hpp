#pragma once

#include "campaign/campaign_file.hpp"

namespace launchfit::detail::inline campaign {

struct Planning {
  Plan plan{};
  std::vector<std::string> notices{};
};

/// Writes nothing. Throws InputError.
Planning make_plan(const CampaignFile& campaign, const CampaignFolder& folder);

/// Throws InputError if the file or its kernel has changed in a way that needs a new plan.
void check_plan_is_current(const CampaignFile& campaign, const Plan& plan);

}  // namespace launchfit::detail::inline campaign
