#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <launchfit/errors.hpp>
#include <launchfit/problem_size.hpp>

// Each subcommand is a function from its arguments to an exit status. Bad input throws InputError.

namespace launchfit::tools {

using namespace detail;

enum ExitStatus : int { Done = 0, No = 1, BadInput = 2 };

struct CampaignArguments {
  std::string campaign;
  bool yes = false;
  bool local = false;
  bool resubmit_unknown = false;
  bool json = false;
};
ExitStatus campaign_plan(const CampaignArguments& arguments);
ExitStatus campaign_submit(const CampaignArguments& arguments);
ExitStatus campaign_status(const CampaignArguments& arguments);
ExitStatus campaign_collect(const CampaignArguments& arguments);

/// What job scripts call. Jobs may wait in a queue through an upgrade, so this must keep working.
struct TaskArguments {
  std::string folder;
  int batch = 0;
  int index = 0;
  int worker = 0;
  int workers = 0;  ///< Above 0 under `submit --local`.
};
ExitStatus campaign_run(const TaskArguments& arguments);

struct DemoArguments {
  int events = 1000;
  int threads = 1;
  std::string config;
  std::string output;
  std::string description;
  bool no_learn = false;
  bool json = false;
};
ExitStatus demo(const DemoArguments& arguments);

struct DeviceArguments {
  int index = 0;
  bool json = false;
};
ExitStatus device(const DeviceArguments& arguments);

struct ExportArguments {
  std::vector<std::string> profiles;
  std::string output;
  bool flags = false;
  std::string tool;
  int index = -1;  ///< Negative for any.
  std::string device;
  std::string architecture;
  std::vector<std::int64_t> size;
};
ExitStatus export_parameters(const ExportArguments& arguments);

struct LookupArguments {
  std::vector<std::string> profiles;
  std::string device;
  int sm_count = 0;
  std::string tool;
  int index = 0;
  int usage = 0;
  std::vector<std::int64_t> size;  ///< If given, the question is for a tuned variant.
  std::int64_t items = -1;         ///< Negative for a look-up that gives no size.
  bool json = false;
};
ExitStatus lookup(const LookupArguments& arguments);

struct ProfileArguments {
  std::vector<std::string> files;
  std::string output;
  bool json = false;
};
ExitStatus profile_check(const ProfileArguments& arguments);
ExitStatus profile_show(const ProfileArguments& arguments);
ExitStatus profile_diff(const ProfileArguments& arguments);
ExitStatus profile_merge(const ProfileArguments& arguments);

struct ReplayArguments {
  std::string space;
  int budget = 100;
  int seeds = 1;
  int first_seed = 0;
  int group = 1;
  std::string search = "model";
  std::vector<std::string> history;
  bool json = false;
};
ExitStatus replay(const ReplayArguments& arguments);

struct ReportArguments {
  std::vector<std::string> inputs;
  std::string output = "report.html";
};
ExitStatus report(const ReportArguments& arguments);

struct SpaceArguments {
  std::string problem;
  std::vector<std::int64_t> size;
  bool json = false;
};
ExitStatus space(const SpaceArguments& arguments);

struct SurveyArguments {
  std::vector<std::string> command;
  std::string output;
  std::string keep;
  int disk_mebibytes = 8192;
};
/// If the program fails, the status is the program's.
ExitStatus survey_command(const SurveyArguments& arguments);

/// Zeros and empty text leave the choice to the problem file or the machine.
struct TuneArguments {
  std::string problem;
  std::vector<std::int64_t> size;
  std::string output = "sizes.json";
  std::string results;
  std::string journal;
  int budget = 0;
  double seconds = 0;
  std::string search;
  int seed = 0;
  std::vector<std::string> history;
  std::string device;  ///< `all`, or ordinals between commas.
  std::vector<std::string> sizes;
  std::string objective;
  int jobs = 0;
  double deadline = 10;
  double compile_deadline = 120;
  bool no_check = false;
  bool cold = false;
  bool compile_only = false;
  std::string architecture;
  bool json = false;
};
ExitStatus tune(const TuneArguments& arguments);

/// From the up to three extents of `--size`. Unspecified if there are none.
inline ProblemSize problem_size(std::vector<std::int64_t> extents) {
  if (extents.empty()) return {};
  if (extents.size() > 3) throw InputError("--size has over three extents; give X, XxY or XxYxZ");
  extents.resize(3, 1);
  return {extents[0], extents[1], extents[2]};
}

}  // namespace launchfit::tools
