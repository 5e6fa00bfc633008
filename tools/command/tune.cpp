#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <charconv>

#include "profiles/src/profile_format.hpp"
#include "profiles/src/variants.hpp"
#include "support/clock.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/histories.hpp"
#include "tools/command/output.hpp"
#include "tools/command/progress.hpp"
#include "tools/command/tune_report.hpp"
#include "tuning/engine/winner.hpp"
#include "tuning/evaluate/workers/compile_only.hpp"
#include "tuning/evaluate/workers/gpu_executor.hpp"
#include "tuning/formats/t4_writer.hpp"
#include "tuning/problem/building.hpp"
#include "tuning/space/explorer.hpp"

namespace launchfit::tools {
namespace {

/// Only the progress bar needs the count, so it is not worth a wait.
constexpr double seconds_for_counting = 0.3;

StopRules stop_rules(const TuneArguments& arguments, const Problem& problem, SearchKind search) {
  StopRules rules = arguments.budget > 0 || arguments.seconds > 0 ? StopRules{} : problem.budget;
  if (arguments.budget > 0) rules.trials = arguments.budget;
  if (arguments.seconds > 0) rules.time = std::chrono::duration<double>{arguments.seconds};
  rules.interrupted = is_interrupted;
  return with_default_budget(rules, search);
}

std::optional<std::size_t> expected_trials(const Space& space, const StopRules& rules) {
  const double until = steady_seconds() + seconds_for_counting;
  std::optional<std::size_t> count =
      count_points(space.model(), [&] { return steady_seconds() > until; });
  if (count && rules.fraction) count = trials_in_fraction(*rules.fraction, *count);
  const std::size_t most = std::min(count.value_or(SIZE_MAX), rules.trials.value_or(SIZE_MAX));
  return most == SIZE_MAX ? std::nullopt : std::optional{most};
}

/// The whole numbers between the separators. Throws InputError for anything else.
template <typename Number>
std::vector<Number> numbers_in(const Located& list, char separator, Number least,
                               const char* wanted) {
  std::vector<Number> numbers;
  for (const std::string& piece : split(list.text, separator)) {
    const char* const end = piece.data() + piece.size();
    const auto parsed = std::from_chars(piece.data(), end, numbers.emplace_back());
    if (parsed.ec != std::errc{} || parsed.ptr != end || numbers.back() < least) numbers.pop_back();
  }
  if (std::ssize(numbers) != std::ranges::count(list.text, separator) + 1)
    list.refuse(fmt::format("is {}; give {}", in_quotes(list.text), wanted));
  return numbers;
}

std::vector<ProblemSize> problem_sizes(const TuneArguments& arguments) {
  constexpr std::size_t most_sizes = 32;
  if (arguments.sizes.size() > most_sizes)
    throw InputError(fmt::format("--sizes: has over {} sizes; give fewer", most_sizes));
  std::set<std::array<std::int64_t, 3>> sorted;
  for (const std::string& text : arguments.sizes) {
    const auto [x, y, z] = problem_size(
        numbers_in<std::int64_t>({text, "--sizes"}, 'x', 1, "each size as X, XxY or XxYxZ"));
    sorted.insert({x, y, z});
  }
  std::vector<ProblemSize> sizes;
  sizes.reserve(sorted.size());
  for (const auto& [x, y, z] : sorted) sizes.emplace_back(x, y, z);
  return sizes.empty() ? std::vector{problem_size(arguments.size)} : sizes;
}

std::vector<int> devices_for(const TuneArguments& arguments, const Problem& problem) {
  if (arguments.device.empty() || (arguments.device == "all" && arguments.compile_only))
    return {problem.device};
  if (arguments.device != "all") {
    const std::vector<int> given = numbers_in({arguments.device, "--device"}, ',', 0,
                                              "a GPU's ordinal, several as 0,2, or all");
    if (std::set(given.begin(), given.end()).size() < given.size())
      throw InputError(
          "--device: names a GPU twice, whose workers would disturb each other's times; name each "
          "once");
    return given;
  }
  const DeviceKey model = find_gpu(problem.device).device;
  std::vector<int> alike;
  for (int ordinal = 0; ordinal < std::ssize(CudaDriver::get().devices); ++ordinal) {
    const DeviceKey own = find_gpu(ordinal).device;
    if (own == model) {
      alike.push_back(ordinal);
    } else {
      print_message("warning", fmt::format("GPU {} is left out, since it is {} and not {}", ordinal,
                                           describe(own), describe(model)));
    }
  }
  return alike;
}

TuningPlan plan_for(const TuneArguments& arguments, const Workload& workload) {
  const Problem& problem = workload.problem();
  const SearchKind search =
      arguments.search.empty() ? problem.search : search_named({arguments.search, "--search"});
  const bool learns = search == SearchKind::Model && !arguments.compile_only;
  const MakeSearcher searcher =
      searcher_for(search == SearchKind::Model && !learns ? SearchKind::Sampling : search);
  const StopRules rules = stop_rules(arguments, problem, search);
  const Point first =
      workload.space().model().point_of(workload.default_configuration()).value_or(Point{});
  return {.search = {searcher, static_cast<std::uint64_t>(arguments.seed),
                     read_histories(arguments.history, arguments.problem, workload.space().model(),
                                    first, learns),
                     rules},
          .search_learns = learns,
          .expected_trials = expected_trials(workload.space(), rules),
          .devices = devices_for(arguments, problem),
          .jobs = arguments.jobs > 0 ? arguments.jobs : usable_cores(),
          .deadlines = {arguments.deadline, arguments.compile_deadline},
          .journal = arguments.journal.empty() ? problem.file.stem().string() + ".journal"
                                               : arguments.journal,
          .flushes_l2 = arguments.cold};
}

/// A mistake in a path should show now, and not after an hour of tuning.
void check_outputs(const TuneArguments& arguments, const TuningPlan& plan,
                   const Workload& workload) {
  namespace fs = std::filesystem;
  std::vector<fs::path> taken{fs::weakly_canonical(arguments.problem),
                              fs::weakly_canonical(workload.problem().program.source)};
  for (const fs::path& file :
       {fs::path{arguments.output}, plan.journal, fs::path{arguments.results}}) {
    if (file.empty()) continue;
    const fs::path real = fs::weakly_canonical(fs::absolute(file));
    if (std::ranges::count(taken, real) != 0)
      throw InputError(file.string() + ": is named for two purposes; choose another file for one");
    if ((fs::exists(real) && !fs::is_regular_file(real)) ||
        ::access(real.parent_path().c_str(), W_OK) != 0)
      throw InputError(file.string() +
                       ": cannot be written; name a file in a folder that exists and is yours");
    taken.push_back(real);
  }
}

Profile profile_so_far(const std::filesystem::path& file) {
  return std::filesystem::exists(file) && !std::filesystem::is_empty(file) ? read_profile(file)
                                                                           : Profile{};
}

std::string architecture_for(const TuneArguments& arguments, const TuningPlan& plan) {
  if (!arguments.architecture.empty()) return arguments.architecture;
  try {
    return find_gpu(plan.devices.front()).architecture;
  } catch (const DeviceError& error) {
    throw InputError(fmt::format(
        "--compile-only needs --arch, such as --arch sm_90, where there is no GPU to ask: {}",
        error.what()));
  }
}

}  // namespace

ExitStatus tune(const TuneArguments& arguments) {
  const Workload workload{arguments.problem,
                          {.sizes = problem_sizes(arguments),
                           .checks_outputs = !arguments.no_check,
                           .objective = arguments.objective}};
  std::ignore = KernelCache::from_environment();
  TuningPlan plan = plan_for(arguments, workload);
  Progress progress;
  catch_first_interrupt();
  if (arguments.compile_only) {
    const std::string architecture = architecture_for(arguments, plan);
    const CompileReport report = compile_only(workload, plan, architecture, progress);
    progress.erase();
    print_compile_report(arguments, architecture, report);
    return report.compiled > 0 && !report.was_interrupted ? Done : No;
  }

  check_outputs(arguments, plan, workload);
  for (const Entry& entry : profile_so_far(arguments.output)) {
    for (const TunedVariant& stored : entry.variants) try_again_if_unproven(stored, workload, plan);
  }
  const SourceTuning tuning = tune_in_workers(workload, plan, progress);
  const Engine& engine = *tuning.engine;
  progress.erase();
  if (const auto kept = save_winner(tuning, workload, arguments.output)) {
    progress.warn(
        fmt::format("{}: keeps its {}, which is pinned, faster or from a finished run; to "
                    "replace that, delete it",
                    arguments.output, kept->text()));
  }
  if (!arguments.results.empty()) {
    write_t4({tuning.device.name, workload.problem().kernel_text(),
              size_text(workload.instance().size()), engine.best(), arguments.cold,
              workload.objective_text(), std::bind_front(metrics_of, std::cref(workload))},
             engine.results().trials(), arguments.results);
  }
  print_tuning_report(arguments, workload, tuning);
  if (engine.was_interrupted()) {
    progress.warn("interrupted; run the same command to go on");
  } else if (engine.is_disputed()) {
    print_message("error", "no profile was written, since " + why_none_won(engine));
  } else if (tuning.winners.empty() && engine.stop_reason() == StopReason::Time) {
    print_message("error",
                  "the time budget ended before any configuration was measured, so no profile was "
                  "written; raise it");
  } else if (tuning.winners.empty()) {
    print_message("error",
                  "no configuration ran and gave the right result, so no profile was written; "
                  "see the faults above, and check the arguments' sizes and order");
  }
  return !tuning.winners.empty() && !engine.was_interrupted() ? Done : No;
}

}  // namespace launchfit::tools
