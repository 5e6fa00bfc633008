#include <cstdio>
#include <functional>
#include <limits>

#include <CLI/CLI.hpp>

#include <launchfit/errors.hpp>
#include <launchfit/version.hpp>
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

// The one file that includes the argument parser, which is slow to compile.

namespace launchfit::tools {
namespace {

/// Declares the subcommands, and keeps the exit status of the one that ran.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "launchfit " LAUNCHFIT_VERSION_STRING);
    app_.footer(
        "Exit status: 0 done; 1 the answer is no, or the work failed; 2 bad input or usage.");
    app_.require_subcommand(0, 1);
    add_campaign();
    add_demo();
    add_device();
    add_export();
    add_lookup();
    add_profile();
    add_replay();
    add_report();
    add_space();
    add_survey();
    add_tune();
  }

  int run(int argc, char** argv) {
    if (argc > 1 && std::string_view{argv[1]} == "survey") {
      // The parser would take a program's `[a, b]` for a list.
      const auto dashes =
          static_cast<int>(std::find(argv, argv + argc, std::string_view{"--"}) - argv);
      survey_.command.assign(argv + std::min(dashes + 1, argc), argv + argc);
      argc = dashes;
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? Done : BadInput;
    }
    if (chosen_) return chosen_();
    std::fputs(app_.help().c_str(), stderr);
    return BadInput;
  }

 private:
  template <typename Arguments>
  CLI::App& add(CLI::App& parent, const char* name, const char* summary, const std::string& example,
                ExitStatus (*command)(const Arguments&), const Arguments& arguments) {
    CLI::App& subcommand = *parent.add_subcommand(name, summary);
    subcommand.footer("Example:\n  launchfit " + example);
    subcommand.callback([this, command, &arguments] {
      chosen_ = [command, &arguments] { return command(arguments); };
    });
    return subcommand;
  }

  /// The parser would take `010` for octal.
  static std::string without_leading_zeros(const std::string& text) {
    return text.empty() ? "nothing"
                        : text.substr(std::min(text.find_first_not_of('0'), text.size() - 1));
  }

  template <typename Number>
  static CLI::Option* add_number(CLI::App& command, const char* name, Number& value,
                                 const char* help, int least,
                                 Number most = std::numeric_limits<Number>::max()) {
    return command.add_option(name, value, help)
        ->transform(without_leading_zeros)
        ->check(CLI::Range(Number{least}, most).description(""));
  }

  static CLI::Option* add_size(CLI::App& command, std::vector<std::int64_t>& extents,
                               const char* help, std::int64_t least) {
    return command.add_option("--size", extents, help)
        ->delimiter('x')
        ->expected(1, 3)
        ->transform(without_leading_zeros)
        ->check(CLI::Range(least, std::numeric_limits<std::int64_t>::max()).description(""));
  }

  /// It takes one word, so that the problem file may follow it.
  static void add_problem_size(CLI::App& command, std::vector<std::int64_t>& extents) {
    add_size(command, extents, "The problem size, in place of the file's, as X, XxY or XxYxZ", 1)
        ->expected(1)
        ->allow_extra_args(false)
        ->take_all();
  }

  static CLI::Option* add_seconds(CLI::App& command, const char* name, double& seconds,
                                  const char* help) {
    // A range would let NaN pass.
    const auto fault = [](const std::string& text) {
      const double number = std::strtod(text.c_str(), nullptr);
      return number > 0 && number < 1e9 ? "" : text + " is not a number of seconds above 0";
    };
    return command.add_option(name, seconds, help)->type_name("SECONDS")->check(fault);
  }

  static std::string architecture_fault(const std::string& text) {
    return text.starts_with("sm_") && text.size() > 4
               ? ""
               : text + " is not an architecture such as sm_90";
  }

  void add_campaign() {
    CLI::App& campaign =
        *app_.add_subcommand("campaign", "Tune many sizes, on Slurm or on this machine");
    campaign.require_subcommand(0, 1)->footer("Example:\n  launchfit campaign plan smm.yaml");
    CLI::App& plan =
        add(campaign, "plan", "Write the tasks, skipping what the profile has; needs no GPU",
            "campaign plan smm.yaml", campaign_plan, campaign_);
    CLI::App& submit =
        add(campaign, "submit", "Start the tasks that are not queued, running or done",
            "campaign submit smm.yaml --yes", campaign_submit, campaign_);
    CLI::App& status =
        add(campaign, "status", "Show each task's state, best result and reason for failure",
            "campaign status smm.yaml", campaign_status, campaign_);
    CLI::App& collect =
        add(campaign, "collect", "Merge the winners into per-GPU profiles; exit 1 if tasks remain",
            "campaign collect smm.yaml", campaign_collect, campaign_);
    for (CLI::App* command : {&plan, &submit})
      command->add_option("campaign", campaign_.campaign, "A campaign file")->required();
    for (CLI::App* command : {&status, &collect})
      command->add_option("campaign", campaign_.campaign, "A campaign file, or its folder")
          ->required();
    submit.add_flag("--yes", campaign_.yes, "Do it; without this, only list what would be done");
    submit.add_flag("--local", campaign_.local, "Run them here and now, with a worker on each GPU");
    submit.add_flag(
        "--resubmit-unknown", campaign_.resubmit_unknown,
        "Also start the tasks whose jobs squeue does not show; you know that those have ended");
    for (CLI::App* command : {&plan, &submit, &status, &collect})
      command->add_flag("--json", campaign_.json, json_help);

    CLI::App& run = add(campaign, "run", "Run one task, as a job script does",
                        "campaign run smm.campaign 1 0", campaign_run, task_);
    run.group("");
    run.add_option("folder", task_.folder, "The campaign's folder")->required();
    add_number(run, "batch", task_.batch, "The batch's number", 1)->required();
    add_number(run, "index", task_.index, "The task's index in it", 0)->required();
    add_number(run, "--worker", task_.worker, "The GPU's CUDA ordinal", 0);
    add_number(run, "--workers", task_.workers, "How many share this machine's cores", 1);
  }

  void add_demo() {
    CLI::App& command =
        add(app_, "demo", "Learn sizes for the bundled clustering workload; with no GPU, plan them",
            "demo --events 2000 --threads 8", demo, demo_);
    add_number(command, "--events", demo_.events, "Events to cluster", 1)->capture_default_str();
    add_number(command, "--threads", demo_.threads, "Threads, each with a stream", 1, 256)
        ->capture_default_str();
    command.add_option("--config", demo_.config, "An options file");
    command.add_option("-o,--output", demo_.output,
                       "The profile to serve and save, in place of OutputFile");
    command.add_option("--description", demo_.description,
                       "Launch nothing, and plan for the device that this file describes");
    command.add_flag("--no-learn", demo_.no_learn, "Only serve what the profile holds");
    command.add_flag("--json", demo_.json, json_help);
  }

  void add_device() {
    CLI::App& command =
        add(app_, "device", "Describe a GPU", "device --json > gpu.json", device, device_);
    add_number(command, "--index", device_.index, "Its CUDA ordinal", 0)->capture_default_str();
    command.add_flag("--json", device_.json, "Print a device description");
  }

  void add_export() {
    CLI::App& command =
        add(app_, "export", "Write tuned parameters as a C++ header, or as -D flags; needs no GPU",
            "export tuned.json -o tuned.hpp", export_parameters, export_);
    command.add_option("profiles", export_.profiles, "Files; later ones win")->required();
    command.add_option("-o,--output", export_.output,
                       "The file to write; by default standard output");
    command.add_flag("--flags", export_.flags,
                     "Give the compiler flags of one winner in place of a header");
    command.add_option("--tool", export_.tool, "Only this tool");
    add_number(command, "--index", export_.index, "Only the kernel with this index", 0);
    command.add_option("--device", export_.device, "Only the GPU of this name");
    command.add_option("--arch", export_.architecture, "Only this architecture, such as sm_90")
        ->check(architecture_fault);
    add_size(command, export_.size, "Only this problem size, as X, XxY or XxYxZ", 1)
        ->expected(1)
        ->allow_extra_args(false)
        ->take_all();
  }

  void add_lookup() {
    CLI::App& command = add(
        app_, "lookup", "Print the sizes that profiles hold for a kernel; needs no GPU",
        "lookup --profile sizes.json --device 'NVIDIA H100 80GB HBM3' --tool Clustering --index 1",
        lookup, lookup_);
    command.add_option("--profile", lookup_.profiles, "Files or folders; later ones win")
        ->required();
    command.add_option("--device", lookup_.device, "The GPU's name")->required();
    add_number(command, "--sm-count", lookup_.sm_count, "Tells apart entries of one device name",
               1);
    command.add_option("--tool", lookup_.tool, "The tool's name")->required();
    add_number(command, "--index", lookup_.index, "The kernel's index", 0)->capture_default_str();
    add_number(command, "--usage", lookup_.usage, "GPU usage in percent", 0, 100)
        ->capture_default_str();
    CLI::Option* const items =
        add_number(command, "--items", lookup_.items, "The problem size, as given to a handle", 0);
    add_size(command, lookup_.size,
             "Print the tuned variant for a problem of this size, as X, XxY or XxYxZ", 0)
        ->excludes(items);
    command.add_flag("--json", lookup_.json, json_help);
  }

  void add_profile() {
    CLI::App& profile = *app_.add_subcommand("profile", "Check, show, compare and merge profiles");
    profile.require_subcommand(0, 1)->footer("Example:\n  launchfit profile show sizes.json");
    CLI::App& check =
        add(profile, "check", "Find overlapping, reversed and impossible bands; exit 1 on any",
            "profile check profiles/", profile_check, profile_);
    CLI::App& show = add(profile, "show", "Print profiles as tables", "profile show sizes.json",
                         profile_show, profile_);
    CLI::App& diff =
        add(profile, "diff", "Compare the sizes that two profiles serve; exit 1 if they differ",
            "profile diff old.json new.json", profile_diff, profile_);
    CLI::App& merge = add(profile, "merge", "Add profiles to one, keeping what it already holds",
                          "profile merge sizes.*.json -o sizes.json", profile_merge, profile_);
    for (CLI::App* command : {&check, &show, &merge}) {
      command->add_option("files", profile_.files, "Files or folders")->required();
    }
    diff.add_option("files", profile_.files, "The old file and the new")->required()->expected(2);
    for (CLI::App* command : {&check, &show, &diff})
      command->add_flag("--json", profile_.json, json_help);
    merge.add_option("-o,--output", profile_.output, "The profile to merge into")->required();
  }

  void add_replay() {
    CLI::App& command =
        add(app_, "replay", "Score a searcher on recorded results; needs no GPU",
            "replay A100.json.gz --budget 50 --seeds 20 --history A4000.json.gz", replay, replay_);
    command.add_option("space", replay_.space, "A T4 file or Kernel Tuner cache, plain or gzipped")
        ->required();
    add_number(command, "--budget", replay_.budget, "Configurations that a search may try", 1)
        ->capture_default_str();
    add_number(command, "--seeds", replay_.seeds, "Searches to average over", 1)
        ->capture_default_str();
    add_number(command, "--first-seed", replay_.first_seed, "The first search's seed", 0)
        ->capture_default_str();
    add_number(command, "--group", replay_.group, "Configurations proposed at once", 1)
        ->capture_default_str();
    command.add_option("--search", replay_.search, "The searcher")
        ->check(CLI::IsMember({"model", "random", "exhaustive"}))
        ->capture_default_str();
    command.add_option("--history", replay_.history,
                       "Results from other GPUs or sizes, to start warm from");
    command.add_flag("--json", replay_.json, json_help);
  }

  void add_report() {
    CLI::App& command =
        add(app_, "report", "Turn profiles, results or campaigns into one HTML file",
            "report sizes.json convolution.t4.json -o report.html", report, report_);
    command
        .add_option("files", report_.inputs,
                    "Profiles, T4 files, Kernel Tuner caches, journals, surveys or campaigns")
        ->required();
    command.add_option("-o,--output", report_.output, "The page to write")->capture_default_str();
  }

  void add_space() {
    CLI::App& command = add(
        app_, "space", "Count a problem's valid configurations; needs no GPU and no kernel source",
        "space examples/convolution/convolution.yaml", space, space_);
    command.add_option("problem", space_.problem, problem_help)->required();
    add_problem_size(command, space_.size);
    command.add_flag("--json", space_.json, json_help);
  }

  void add_survey() {
    CLI::App& command =
        add(app_, "survey",
            "Run the program named after --, and find which sizes are safe for its kernels and "
            "what they would gain",
            "survey -o survey.json -- ./program input.txt", survey_command, survey_);
    command.add_option("-o,--output", survey_.output,
                       "Also write the findings to this file, as JSON");
    command.add_option("--keep", survey_.keep, "Keep the captured launches in this new folder");
    add_number(command, "--disk", survey_.disk_mebibytes, "The most MiB that captures may take", 1)
        ->capture_default_str();
  }

  void add_tune() {
    CLI::App& command = add(
        app_, "tune",
        "Tune a kernel from its source, and save the winner to a profile; run it again to resume",
        "tune examples/convolution/convolution.yaml --budget 300 -o sizes.json", tune, tune_);
    command.add_option("problem", tune_.problem, problem_help)->required();
    command.add_option("-o,--output", tune_.output, "The profile to add the winner to")
        ->capture_default_str();
    command.add_option("--results", tune_.results, "Also write every result to this file, as T4");
    command.add_option("--journal", tune_.journal,
                       "Where to record and resume; by default PROBLEM.journal, here");
    add_number(command, "--budget", tune_.budget,
               "Configurations to try, over all runs, in place of the file's budget", 1);
    add_seconds(command, "--time", tune_.seconds,
                "Time to spend, over all runs, in place of the file's budget");
    command.add_option("--search", tune_.search, "The searcher, in place of the file's")
        ->check(CLI::IsMember({"model", "random", "exhaustive"}));
    add_number(command, "--seed", tune_.seed, "The search's seed", 0)->capture_default_str();
    command.add_option("--history", tune_.history,
                       "Results from other GPUs or sizes, to start warm from");
    add_problem_size(command, tune_.size);
    command
        .add_option("--sizes", tune_.sizes,
                    "Find one winner for all these problem sizes, as 1000,50000")
        ->delimiter(',')
        ->expected(1)
        ->allow_extra_args(false)
        ->take_all()
        ->excludes("--size");
    command.add_option(
        "--objective", tune_.objective,
        "What to make best, in place of the file's: time, energy, energy_delay or a metric");
    command
        .add_option("--device", tune_.device,
                    "The GPU's CUDA ordinal; or several of one model, as 0,2 or all")
        ->transform([](const std::string& text) { return text.empty() ? "nothing" : text; });
    add_number(command, "-j,--jobs", tune_.jobs, "Compiles at once; by default one for each core",
               1, 1024);
    add_seconds(command, "--deadline", tune_.deadline, "For one launch")->capture_default_str();
    add_seconds(command, "--compile-deadline", tune_.compile_deadline, "For one compile")
        ->capture_default_str();
    command.add_flag("--no-check", tune_.no_check,
                     "Do not check outputs, where configurations rightly differ");
    command.add_flag("--cold", tune_.cold, "Flush L2 before each timed launch");
    CLI::Option* const compile_only =
        command.add_flag("--compile-only", tune_.compile_only,
                         "Only check the problem and fill the cache; needs no GPU");
    command.add_option("--arch", tune_.architecture, "What to compile for, such as sm_90")
        ->check(architecture_fault)
        ->needs(compile_only);
    command.add_flag("--json", tune_.json, json_help);
  }

  static constexpr const char* problem_help = "A problem file: YAML, or T1 JSON";
  static constexpr const char* json_help = "Print JSON, for programs";

  CLI::App app_{"Block and grid sizes for CUDA launches", "launchfit"};
  std::function<ExitStatus()> chosen_;
  CampaignArguments campaign_;
  TaskArguments task_;
  DemoArguments demo_;
  DeviceArguments device_;
  ExportArguments export_;
  LookupArguments lookup_;
  ProfileArguments profile_;
  ReplayArguments replay_;
  ReportArguments report_;
  SpaceArguments space_;
  SurveyArguments survey_;
  TuneArguments tune_;
};

}  // namespace
}  // namespace launchfit::tools

int main(int argc, char** argv) {
  using namespace launchfit::tools;
  try {
    const int status = CommandLine{}.run(argc, argv);
    if (std::fflush(stdout) != 0) throw launchfit::Error("the results could not be written");
    return status;
  } catch (const launchfit::InputError& error) {
    print_message("error", error.what());
    return BadInput;
  } catch (const launchfit::ArgumentError& error) {
    print_message("error", error.what());
    return BadInput;
  } catch (const std::exception& error) {
    print_message("error", error.what());
    return No;
  }
}
