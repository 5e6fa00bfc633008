#include "campaign/folder.hpp"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <thread>

#include "profiles/src/profile_format.hpp"
#include "profiles/src/variant_reader.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/problem/building.hpp"

namespace launchfit::detail::inline campaign {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int campaign_version = 1;
constexpr const char* campaign_key = "launchfit_campaign";
constexpr std::size_t max_stored_mebibytes = 64;
constexpr std::array search_names{"model", "random", "exhaustive"};

std::string stored_text(json object) {
  object[campaign_key] = campaign_version;
  return object.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

template <typename Convert>
auto read_stored(const fs::path& file, const char* remedy, const Convert& convert) {
  try {
    json object = json::parse(read_file(file, max_stored_mebibytes));
    if (object.at(campaign_key) != campaign_version) {
      throw InputError(fmt::format(
          "{}: is not of format version {}, the latest that this Launchfit reads; use a newer one",
          file.string(), campaign_version));
    }
    return convert(object);
  } catch (const json::exception& error) {
    throw DamagedFile(fmt::format("{}: is damaged ({}); {}", file.string(), error.what(), remedy));
  }
}

template <typename T>
json json_or_null(const std::optional<T>& value) {
  return value ? json(*value) : json{};
}

template <typename T>
std::optional<T> optional_in(const json& value) {
  return value.is_null() ? std::nullopt : std::optional{value.get<T>()};
}

/// All but the paths and the pace.
json settings_json(const Work& work) {
  const StopRules& budget = work.budget;
  json settings{
      {"family", work.family},
      {"gpu", work.gpu},
      {"configurations", json_or_null(budget.trials)},
      {"seconds", budget.time ? json(budget.time->count()) : json{}},
      {"fraction", json_or_null(budget.fraction)},
      {"search", work.search ? search_names.at(static_cast<std::size_t>(*work.search)) : ""},
      {"seed", work.seed},
      {"check", work.checks_outputs},
      {"deadline_s", work.deadline_s},
      {"compile_deadline_s", work.compile_deadline_s}};
  // Left out otherwise, so that the digests of stored plans still match.
  if (work.flushes_l2) settings["cold"] = true;
  return settings;
}

Work work_in(const json& stored, const std::string& place) {
  Work work{.family = stored.at("family"),
            .gpu = stored.at("gpu"),
            .budget = {.trials = optional_in<std::size_t>(stored.at("configurations")),
                       .fraction = optional_in<double>(stored.at("fraction"))},
            .seed = stored.at("seed"),
            .checks_outputs = stored.at("check"),
            .flushes_l2 = stored.value("cold", false),
            .deadline_s = stored.at("deadline_s"),
            .compile_deadline_s = stored.at("compile_deadline_s"),
            .replay_seconds = stored.at("replay_seconds")};
  if (const auto seconds = optional_in<double>(stored.at("seconds")))
    work.budget.time = std::chrono::duration<double>{*seconds};
  if (const std::string search = stored.at("search"); !search.empty())
    work.search = search_named({search, place});
  return work;
}

Winner winner_in(json& stored, const fs::path& file) {
  return {{stored.at("device"), stored.at("compute_capability"), stored.at("sm_count")},
          stored.at("name"),
          read_variant({stored.at("variant"), [&] { return file.string(); }}),
          {stored.at("rate"), stored.at("unit")}};
}

}  // namespace

std::string PlannedTask::name() const {
  return part.count == 1 ? size : fmt::format("{}.{}of{}", size, part.index + 1, part.count);
}

fs::path Work::replay_for(const std::string& size) const {
  constexpr std::string_view mark = "{size}";
  std::string path = replay.string();
  if (const std::size_t at = path.rfind(mark); at != std::string::npos)
    path.replace(at, mark.size(), size);
  return path;
}

std::string work_digest_of(const Work& work, const std::string& target_digest) {
  return digest_of(target_digest + stored_text(settings_json(work)) +
                   work.replay.filename().string());
}

CampaignFolder::CampaignFolder(const Path& root)
    : root_(fs::weakly_canonical(fs::absolute(root))) {}

fs::path CampaignFolder::journal(const std::string& task) const {
  return root_ / "tasks" / (task + ".journal");
}

fs::path CampaignFolder::state_file(const std::string& task) const {
  return root_ / "tasks" / (task + ".json");
}

fs::path CampaignFolder::batch_file(int number) const {
  return root_ / "batches" / fmt::format("{}.json", number);
}

fs::path CampaignFolder::script(int batch) const {
  return batch_file(batch).replace_extension("sh");
}

fs::path CampaignFolder::log(int batch, const std::string& index) {
  return fmt::format("logs/{}-{}.log", batch, index);
}

void CampaignFolder::write(const Path& file, std::string_view text) {
  try {
    fs::create_directories(file.parent_path());
    replace_file(file, text);
  } catch (const std::system_error& error) {
    throw SaveError(fmt::format("{}: cannot be written ({}); remove the cause and run again",
                                file.string(), error.code().message()));
  }
}

void CampaignFolder::write_plan(const Plan& plan) const {
  // Relative paths let the folder move with the files around it.
  const auto from_root = [&](const Path& path) {
    return path.empty() ? "" : path.lexically_relative(root_).string();
  };
  json work = settings_json(plan.work);
  work.update({{"problem", from_root(plan.work.problem)},
               {"replay", from_root(plan.work.replay)},
               {"replay_seconds", plan.work.replay_seconds}});
  json tasks = json::array();
  for (const PlannedTask& task : plan.tasks) {
    tasks.push_back({{"size", task.size},
                     {"shape", task.shape},
                     {"part", task.part.index},
                     {"parts", task.part.count},
                     {"candidates", json_or_null(task.candidates)},
                     {"skipped", task.is_skipped}});
  }
  write(plan_file(), stored_text({{"id", plan.id},
                                  {"title", plan.title},
                                  {"work", std::move(work)},
                                  {"subject_digest", plan.target_digest},
                                  {"request_digest", plan.request_digest},
                                  {"work_digest", plan.work_digest},
                                  {"profile", from_root(plan.profile)},
                                  {"outdated", plan.outdated},
                                  {"tasks", std::move(tasks)}}));
}

Plan CampaignFolder::read_plan() const {
  if (!fs::exists(plan_file()))
    throw InputError(root_.string() + ": holds no plan; run `launchfit campaign plan` first");
  const auto path_in = [&](const std::string& text) {
    return text.empty() ? Path{} : (root_ / text).lexically_normal();
  };
  const char* const remedy = "delete it and run `launchfit campaign plan`, which keeps all results";
  return read_stored(plan_file(), remedy, [&](const json& stored) {
    Plan plan{stored.at("id"),
              stored.at("title"),
              work_in(stored.at("work"), plan_file().string()),
              stored.at("subject_digest"),
              stored.at("request_digest"),
              stored.at("work_digest"),
              path_in(stored.at("profile")),
              stored.at("outdated")};
    plan.work.problem = path_in(stored.at("work").at("problem"));
    plan.work.replay = path_in(stored.at("work").at("replay"));
    for (const json& task : stored.at("tasks")) {
      const PlannedTask& read =
          plan.tasks.emplace_back(PlannedTask{task.at("size"),
                                              task.at("shape"),
                                              {task.at("part"), task.at("parts")},
                                              optional_in<std::uint64_t>(task.at("candidates")),
                                              task.at("skipped")});
      if (read.part.index >= read.part.count || read.size.find('/') != std::string::npos ||
          read.shape.size() != plan.tasks.front().shape.size())
        throw DamagedFile(fmt::format("{}: has a damaged task; {}", plan_file().string(), remedy));
    }
    return plan;
  });
}

void CampaignFolder::write_state(const std::string& task, const TaskState& state) const {
  json stored{{"state", name_of(state.stage)},
              {"work_digest", state.work_digest},
              {"batch", state.batch},
              {"reason", state.reason},
              {"interrupted", state.was_interrupted},
              {"configurations", state.configurations},
              {"resumed", state.resumed},
              {"warm_from", state.warm_from}};
  if (const std::optional<Winner>& winner = state.winner) {
    stored["winner"] = {{"device", winner->device.name},
                        {"compute_capability", winner->device.capability},
                        {"sm_count", winner->device.sm_count},
                        {"name", winner->tool},
                        {"variant", json::parse(format_variant(winner->variant))},
                        {"rate", winner->rate.value},
                        {"unit", winner->rate.unit}};
  }
  write(state_file(task), stored_text(std::move(stored)));
}

std::optional<TaskState> CampaignFolder::read_state(const std::string& task) const {
  const Path file = state_file(task);
  if (!fs::exists(file)) return std::nullopt;
  try {
    return read_stored(file, "submit again, and the task resumes", [&](json& stored) {
      const bool is_done = stored.at("state") == name_of(Stage::Done);
      const bool is_running = stored.at("state") == name_of(Stage::Running);
      TaskState state{is_running ? Stage::Running : Stage::Failed,
                      stored.at("work_digest"),
                      stored.at("batch"),
                      stored.at("reason"),
                      stored.at("interrupted"),
                      stored.at("configurations"),
                      stored.at("resumed"),
                      stored.at("warm_from")};
      if (is_done) {
        state.stage = Stage::Done;
        state.winner = winner_in(stored.at("winner"), file);
      }
      return state;
    });
  } catch (const DamagedFile& error) {
    return TaskState{.stage = Stage::Failed, .reason = error.what()};
  }
}

void CampaignFolder::write_batch(const Batch& batch) const {
  write(batch_file(batch.number), stored_text({{"work_digest", batch.work_digest},
                                               {"tasks", batch.tasks},
                                               {"local", batch.is_local},
                                               {"job", batch.job},
                                               {"cluster", batch.cluster}}));
}

Batch CampaignFolder::read_batch(int number) const {
  return read_stored(
      batch_file(number), "delete it once its jobs have ended", [&](const json& stored) {
        return Batch{
            number,           stored.at("work_digest"),   stored.at("tasks"), stored.at("local"),
            stored.at("job"), stored.value("cluster", "")};
      });
}

std::vector<Batch> CampaignFolder::read_batches() const {
  std::vector<Batch> batches;
  const Path folder = batch_file(0).parent_path();
  if (!fs::exists(folder)) return batches;
  for (const fs::path& file : fs::directory_iterator{folder}) {
    const auto number = static_cast<int>(std::strtol(file.filename().c_str(), nullptr, 10));
    if (file == batch_file(number)) batches.push_back(read_batch(number));
  }
  std::ranges::sort(batches, {}, &Batch::number);
  return batches;
}

Claim::Claim(const fs::path& file) {
  constexpr mode_t as_the_umask_allows = 0666;
  std::error_code reported_below;
  fs::create_directories(file.parent_path(), reported_below);
  file_.reset(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, as_the_umask_allows));
  if (file_.get() < 0) {
    throw SaveError(fmt::format("{}: cannot be written ({}); check the folder's permissions",
                                file.string(), std::generic_category().message(errno)));
  }
  while (try_lock_file(file_, file) == LockResult::Busy) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
}

}  // namespace launchfit::detail::inline campaign
