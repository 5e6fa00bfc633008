#include "campaign/planner.hpp"

#include <spdlog/fmt/fmt.h>

#include <map>

#include "campaign/local_runner.hpp"
#include "campaign/rehearsal.hpp"
#include "campaign/target_profile.hpp"
#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"

namespace launchfit::detail::inline campaign {
namespace {

std::string request_digest_of(const CampaignFile& campaign, const CampaignFolder& folder,
                              const std::string& target_digest, const std::vector<Shape>& shapes) {
  const Work& work = campaign.work;
  std::string text =
      fmt::format("{} {} {} {}\n", work_digest_of(work, target_digest),
                  campaign.candidates_per_task.value_or(0), campaign.retunes, work.replay_seconds);
  for (const std::filesystem::path& path : {campaign.profile, work.problem, work.replay})
    text += path.lexically_relative(folder.root()).string() + "\n";
  for (const Shape& shape : shapes) text += fmt::format("{}\n", fmt::join(shape, " "));
  return digest_of(text);
}

std::set<std::string> gpus_here() {
  try {
    const std::vector<std::string> names = gpu_names();
    return {names.begin(), names.end()};
  } catch (const DeviceError&) {
    return {};
  }
}

/// What the folder holds from an earlier plan.
struct Past {
  std::optional<Plan> plan{};
  std::vector<std::pair<std::string, TaskState>> states{};  ///< With each task's size.
  std::set<std::string> gpus{};                             ///< That tasks finished on.
};

Past past_in(const CampaignFolder& folder) {
  Past past;
  if (!std::filesystem::exists(folder.plan_file())) return past;
  for (const PlannedTask& task : past.plan.emplace(folder.read_plan()).tasks) {
    std::optional<TaskState> state = folder.read_state(task.name());
    if (state && state->winner) past.gpus.insert(state->winner->device.name);
    if (state) past.states.emplace_back(task.size, *std::move(state));
  }
  return past;
}

/// Naming the GPU that the tasks ran on anyway does not undo them.
std::string work_digest_after(const Past& past, const Work& work,
                              const std::string& target_digest) {
  if (past.plan) {
    Work as_before = work;
    as_before.gpu = past.plan->work.gpu;
    const bool is_same_gpu = work.gpu.empty() || work.gpu == as_before.gpu ||
                             std::ranges::all_of(past.gpus, [&](const std::string& name) {
                               return same_device({name}, {work.gpu});
                             });
    if (is_same_gpu && work_digest_of(as_before, target_digest) ==
                           work_digest_of(past.plan->work, past.plan->target_digest))
      return past.plan->work_digest;
  }
  return work_digest_of(work, target_digest);
}

/// Those whose entries let a size be skipped. A login node's GPU says nothing of the cluster's.
std::set<std::string> target_gpus(const CampaignFile& campaign, const Past& past) {
  if (campaign.work.is_rehearsal()) return {replayed_device(campaign.work).name};
  if (!campaign.work.gpu.empty()) return {campaign.work.gpu};
  return past.gpus.empty() && !campaign.site.is_given ? gpus_here() : past.gpus;
}

class Planner {
 public:
  Planner(const CampaignFile& campaign, const ITuningTarget& target, const Past& past, Plan& plan)
      : campaign_(campaign), target_(target), gpus_(target_gpus(campaign, past)), plan_(plan) {
    for (const auto& [size, state] : past.states) {
      if (!state.winner || state.work_digest != plan.work_digest) begun_.insert(size);
    }
  }

  void add(const Shape& shape, const std::string& size) {
    const Outline outline = target_.outline(shape);
    if (campaign_.work.is_rehearsal()) check_recording(outline, size);
    const bool is_skipped =
        is_in_profile(shape, outline) && !campaign_.retunes && !begun_.contains(size);
    const std::optional<std::uint64_t> count = outline.space.count();
    const std::optional<std::uint64_t> most = campaign_.candidates_per_task;
    if (most && !count)
      throw ArgumentError("the space is too large to count; remove candidates_per_task");
    if (!count && campaign_.work.budget.fraction)
      throw ArgumentError(
          "the space is too large to count, so it has no fraction; give another budget");
    const std::uint64_t parts = most && count ? (*count - 1) / *most + 1 : 1;
    if (parts > max_tasks - plan_.tasks.size())
      throw ArgumentError(
          fmt::format("over the limit of {} tasks; raise candidates_per_task", max_tasks));
    for (Part part{0, parts}; part.index < parts; ++part.index) {
      plan_.tasks.push_back({size, shape, part,
                             count ? std::optional{part.length_in(*count)} : std::nullopt,
                             is_skipped});
    }
  }

  /// GPUs that have some of the sizes, where the campaign has none of its own that does.
  [[nodiscard]] std::vector<std::string> other_gpus() const {
    if (has_own_entry_ || campaign_.retunes) return {};
    return {other_gpus_.begin(), other_gpus_.end()};
  }

 private:
  /// Also notes the entries that are outdated.
  bool is_in_profile(const Shape& shape, const Outline& outline) {
    const auto found = profile_.find(outline.tool, outline.index, outline.size);
    if (found.empty()) return false;
    std::set<std::string> covered;
    for (const auto& [file, device, variant] : found) {
      const bool is_outdated =
          (!build_of(*variant).empty() &&
           build_of(*variant) != target_.build(shape, build_of(*variant))) ||
          (variant->origin != Origin::Pinned && !outline.space.contains(variant->parameters));
      if (is_outdated) plan_.outdated.insert(mark_of(*variant));
      const auto own = std::ranges::find_if(gpus_, [&, stored = device](const std::string& name) {
        return same_device({name}, *stored);
      });
      if (own == gpus_.end()) {
        other_gpus_.insert(in_quotes(device->name));
        continue;
      }
      has_own_entry_ = true;
      if (!is_outdated && variant->cut_short.empty() && variant->is_cold == plan_.work.flushes_l2 &&
          variant->objective == outline.objective)
        covered.insert(*own);
    }
    return !gpus_.empty() && covered == gpus_;
  }

  /// Once for each file, which is enough to catch the wrong one.
  void check_recording(const Outline& outline, const std::string& size) {
    const std::filesystem::path file = campaign_.work.replay_for(size);
    if (recordings_.insert(file).second) recorded_points(read_recording(file), file, outline);
  }

  const CampaignFile& campaign_;
  const ITuningTarget& target_;
  const std::set<std::string> gpus_;
  Plan& plan_;
  const TargetProfile profile_{campaign_.profile};
  /// Sizes that this campaign has yet to finish as now planned, whatever it collected before.
  std::set<std::string> begun_;
  std::set<std::string> other_gpus_;
  bool has_own_entry_ = false;
  std::set<std::filesystem::path> recordings_;
};

bool splits_anew(const Plan& before, const Plan& now) {
  std::map<std::string, std::uint64_t> parts;
  for (const PlannedTask& task : before.tasks) parts[task.size] = task.part.count;
  return std::ranges::any_of(now.tasks, [&](const PlannedTask& task) {
    const auto found = parts.find(task.size);
    return found != parts.end() && found->second != task.part.count;
  });
}

/// A family's space can grow from one release to the next, and its parts then cover other
/// candidates.
void check_parts(const CampaignFile& campaign, const Plan& plan, const ITuningTarget& target) {
  for (const PlannedTask& task : plan.tasks) {
    if (task.part.count == 1 || task.part.index > 0) continue;
    const std::uint64_t count = target.outline(task.shape).space.count().value_or(0);
    if (task.candidates == task.part.length_in(count)) continue;
    throw InputError(
        fmt::format("{}: the space of {} has changed since it was split into tasks; run `launchfit "
                    "campaign collect` to keep what is done, and then `launchfit campaign plan`",
                    campaign.file.string(), task.size));
  }
}

}  // namespace

Planning make_plan(const CampaignFile& campaign, const CampaignFolder& folder) {
  const std::unique_ptr<ITuningTarget> target = target_of(campaign.work, campaign.device);
  const std::vector<SizeAxis> axes = target->axes();
  const std::vector<Shape> shapes = shapes_of(campaign.sizes, axes, campaign.file.string());
  const Past past = past_in(folder);
  const std::string target_digest = target->digest(past.plan ? past.plan->target_digest : "");

  // The id comes from the path, so that a plan that was deleted still finds its jobs.
  Planning planning{
      {.id = past.plan ? past.plan->id : stable_hash(folder.root().string()).substr(0, 8),
       .title = target->title(),
       .work = campaign.work,
       .target_digest = target_digest,
       .request_digest = request_digest_of(campaign, folder, target_digest, shapes),
       .work_digest = work_digest_after(past, campaign.work, target_digest),
       .profile = campaign.profile}};
  Planner planner{campaign, *target, past, planning.plan};
  const auto is_undone = [&](const auto& each) {
    return each.second.winner && each.second.work_digest != planning.plan.work_digest;
  };
  if (std::ranges::any_of(past.states, is_undone)) {
    planning.notices.emplace_back(
        "the kernel or the settings have changed, so tasks that were done will run again, from "
        "their journals where those still hold");
  }
  for (const Shape& shape : shapes) {
    const std::string size = shape_name(shape, axes);
    try {
      planner.add(shape, size);
    } catch (const ArgumentError& error) {
      throw InputError(
          fmt::format("{}: at the size {}: {}", campaign.file.string(), size, error.what()));
    }
  }
  if (past.plan && splits_anew(*past.plan, planning.plan)) {
    planning.notices.emplace_back(
        "some sizes are now split into other tasks, which start afresh; winners that were "
        "collected stay in the profile");
  }
  if (const auto others = planner.other_gpus(); !others.empty() && !campaign.work.is_rehearsal()) {
    planning.notices.push_back(
        fmt::format("{} has some of these sizes for {}; if the campaign is for that GPU, name it "
                    "as \"gpu\" to skip them",
                    campaign.profile.string(), alternatives(others)));
  }
  return planning;
}

void check_plan_is_current(const CampaignFile& campaign, const Plan& plan) {
  const std::unique_ptr<ITuningTarget> target = target_of(campaign.work, campaign.device);
  const auto shapes = shapes_of(campaign.sizes, target->axes(), campaign.file.string());
  const std::string target_digest = target->digest(plan.target_digest);
  if (request_digest_of(campaign, CampaignFolder{campaign.folder}, target_digest, shapes) ==
      plan.request_digest) {
    if (!plan.work.family.empty()) check_parts(campaign, plan, *target);
    return;
  }
  throw InputError(fmt::format(
      "{}: {} since it was planned; run `launchfit campaign plan` again", campaign.file.string(),
      target_digest == plan.target_digest ? "has changed" : "what it tunes has changed"));
}

}  // namespace launchfit::detail::inline campaign
