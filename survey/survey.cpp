#include "survey/survey.hpp"

#include <spdlog/fmt/fmt.h>

#include "service/device/platform.hpp"
#include "support/clock.hpp"
#include "survey/capture/schedule.hpp"
#include "survey/program_run.hpp"
#include "survey/replay/address_space.hpp"
#include "survey/worker_replayer.hpp"

namespace launchfit::detail::inline survey {
namespace {

namespace fs = std::filesystem;

/// After this long, kernels with less than this share are left out.
constexpr double seconds_for_small_kernels = 45;
constexpr double small_share = 0.01;

struct Subject {
  SurveyedKernel kernel;
  std::vector<CaptureFile> captures{};
};

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) &&
      (!fs::is_directory(folder, error) || !fs::is_empty(folder, error)))
    throw InputError(folder.string() + ": is not an empty folder; give --keep a new one");
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) {
    throw InputError(fmt::format("{}: cannot be made ({}); choose another with --keep or TMPDIR",
                                 folder.string(), error.message()));
  }
}

/// The largest first. Several processes may have captured the same launches, and unlike ones say
/// more.
std::vector<CaptureFile> captures_of(const TracedKernel& traced, const fs::path& folder) {
  std::vector<CaptureFile> all;
  all.reserve(traced.captures.size());
  for (const std::string& name : traced.captures)
    all.push_back({folder / name, read_capture(folder / name)});
  std::ranges::stable_sort(all, std::greater{}, [](const CaptureFile& file) {
    return all_threads_of(file.launch.sizes);
  });
  while (all.size() > most_captures_of_a_kernel) {
    const auto repeat = std::ranges::adjacent_find(
        all, {}, [](const CaptureFile& file) { return file.launch.sizes; });
    all.erase(repeat == all.end() ? std::prev(all.end(), 2) : std::next(repeat));
  }
  const auto class_of = [](const CaptureFile& file) { return launch_class_of(file.launch.sizes); };
  for (CaptureFile& file : all) {
    const auto traced_alike = traced.launches_by_class.find(class_of(file));
    if (traced_alike == traced.launches_by_class.end()) continue;
    file.weight = static_cast<double>(traced_alike->second) /
                  static_cast<double>(std::ranges::count(all, class_of(file), class_of));
  }
  return all;
}

std::string why_not_captured(const TracedKernel& traced) {
  if (!traced.setback.empty()) return "it was not captured: " + traced.setback;
  if (traced.graph_launches > 0) return "it runs only as a node of a graph";
  return "it was not captured: it ran only from the device, or beside a graph's capture or a call "
         "that did not return";
}

std::vector<Subject> subjects_in(const Trace& trace, const fs::path& folder,
                                 double kernel_seconds) {
  std::vector<Subject> subjects;
  for (const auto& [symbol, traced] : trace.kernels) {
    if (traced.launches == 0 && traced.captures.empty()) continue;
    Subject& subject = subjects.emplace_back(
        Subject{{.name = stable_symbol(symbol),
                 .launches = std::max<std::uint64_t>(traced.launches, traced.captures.size()),
                 .share = kernel_seconds > 0 ? traced.seconds / kernel_seconds : 0},
                captures_of(traced, folder)});
    subject.kernel.finding.reason = traced.obstacle.empty() && traced.captures.empty()
                                        ? why_not_captured(traced)
                                        : traced.obstacle;
    if (!subject.captures.empty()) subject.kernel.own = subject.captures.front().launch.sizes;
  }
  std::ranges::stable_sort(subjects, std::greater{},
                           [](const Subject& subject) { return subject.kernel.share; });
  return subjects;
}

/// For the GPU of the first kernel that can be replayed.
ReplaySetup setup_for(std::span<const Subject> subjects) {
  ReplaySetup setup;
  std::set<std::uint64_t> ranges;
  for (const Subject& subject : subjects) {
    for (const CaptureFile& capture : subject.captures) {
      if (setup.gpu.empty()) setup.gpu = capture.launch.gpu;
      ranges.merge(address_ranges_of(capture.launch));
    }
  }
  setup.address_ranges.assign(ranges.begin(), ranges.end());
  return setup;
}

void examine(SurveyedKernel& kernel, IReplayer& replayer,
             std::span<const Declaration> declarations) {
  Experiments experiments{replayer};
  const bool has_work = std::ranges::any_of(
      replayer.launches(), [](const ReplayedLaunch& launch) { return launch.changed_words > 0; });
  for (const Declaration& declaration : declarations) {
    if (has_work && declaration.symbol == kernel.name)
      kernel.declared.push_back(check_declared_limits(experiments, declaration));
  }
  const Launch& own = experiments.largest().own;
  SizeFinding finding = find_verdict(experiments);
  const BestSize best = find_best_size(experiments, finding);
  if (best.contradiction) {
    finding = {.reason = fmt::format("most sizes give its results, but {} does not",
                                     sizes_text(best.contradiction->applied_to(own))),
               .blocks = {block_extent(own)}};
  }
  kernel.finding = std::move(finding);
  kernel.gain = best.gain;
  if (best.gain > 1) kernel.best = best.rule.applied_to(own);
  kernel.has_best_grid = best.rule.grid == SizeRule::Grid::Blocks;
  kernel.captured_launches = replayer.launches().size();
  kernel.checks = experiments.checks();
  kernel.needed_rounding = experiments.needed_rounding();
}

void replay_all(std::vector<Subject>& subjects, std::span<const Declaration> declarations,
                Observer& observer) {
  const ReplaySetup setup = setup_for(subjects);
  ReplayWorkers workers{setup};
  const double started = steady_seconds();
  for (auto& [kernel, captures] : subjects) {
    std::string& reason = kernel.finding.reason;
    if (!reason.empty()) continue;
    const bool is_declared =
        std::ranges::count(declarations, kernel.name, &Declaration::symbol) > 0;
    if (std::ranges::any_of(
            captures, [&](const CaptureFile& file) { return file.launch.gpu != setup.gpu; })) {
      reason = "the program uses several GPUs, and only one is surveyed";
    } else if (!is_declared && kernel.share < small_share &&
               steady_seconds() - started > seconds_for_small_kernels) {
      reason = "it takes too little of the time to be worth replaying";
    } else {
      observer.inform("replaying " + short_name(kernel.name));
      try {
        WorkerReplayer replayer{workers, captures};
        examine(kernel, replayer, declarations);
      } catch (const NotReplayable& error) {
        reason = error.what();
      }
    }
  }
}

/// Gives the captures names that say whose they are.
void name_captures(std::vector<Subject>& subjects, const fs::path& shown_folder) {
  std::map<std::string, int> counts;
  for (auto& [kernel, captures] : subjects) {
    const std::string name = short_name(kernel.name).substr(0, 100);
    for (const CaptureFile& capture : captures) {
      const std::string file = fmt::format("{}-{}.json", name, ++counts[name]);
      fs::rename(capture.path, capture.path.parent_path() / file);
      kernel.captures.push_back(shown_folder / file);
    }
  }
}

}  // namespace

SurveyResult survey_program(const SurveyOptions& options, Observer& observer) {
  const ScratchFolder scratch;
  const fs::path folder = options.keep.empty() ? scratch.path() : fs::absolute(options.keep);
  make_folder(folder);
  const ProgramRun run = run_with_capture(options.command, folder, options.most_bytes);
  const Trace trace = read_traces(folder);
  SurveyResult result{.wait_status = run.wait_status,
                      .run_seconds = std::max(run.seconds - trace.capture_seconds, 0.0)};
  if (!trace.fault.empty()) observer.warn("the program was not traced in full: " + trace.fault);
  for (const auto& [symbol, traced] : trace.kernels) result.kernel_seconds += traced.seconds;

  std::vector<Subject> subjects = subjects_in(trace, folder, result.kernel_seconds);
  const std::vector<Declaration> declarations = read_declarations(folder);
  replay_all(subjects, declarations, observer);
  if (!options.keep.empty()) name_captures(subjects, options.keep);
  for (auto& [kernel, captures] : subjects) {
    if (kernel.declared.empty() &&
        std::ranges::count(declarations, kernel.name, &Declaration::symbol) > 0)
      observer.warn(fmt::format("the declared limits of {} were not tested: {}",
                                short_name(kernel.name), kernel.finding.reason));
    result.kernels.push_back(std::move(kernel));
  }
  return result;
}

}  // namespace launchfit::detail::inline survey
