#pragma once

#include <launchfit/model.hpp>
#include "campaign/folder.hpp"
#include "campaign/sizes.hpp"

namespace launchfit::detail::inline campaign {

/// How a cluster wants its jobs. These may change without a new plan.
struct Site {
  std::vector<std::string> options{};  ///< For `sbatch`, a word each.
  std::vector<std::string> setup{};    ///< Lines of shell.
  std::size_t array_size = max_tasks;
  std::size_t most_queued = max_tasks;
  bool is_given = false;
};

struct CampaignFile {
  std::filesystem::path file{};
  std::filesystem::path folder{};  ///< A rehearsal has one of its own, inside the real one.
  std::filesystem::path profile{};
  Work work{};
  /// What a family's candidates are counted for.
  model::Device device = model::Device::bundled("H100");
  std::vector<SizeItem> sizes{};
  std::optional<std::uint64_t> candidates_per_task{};
  bool retunes = false;
  Site site{};
};

/// Opens no other file but a device description. Throws InputError.
CampaignFile read_campaign_file(const std::filesystem::path& file);

/// The folder of a campaign file, or the folder itself.
CampaignFolder folder_of(const std::filesystem::path& file_or_folder);

}  // namespace launchfit::detail::inline campaign
