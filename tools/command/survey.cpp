#include <spdlog/fmt/fmt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"
#include "survey/survey.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {
namespace {

class SurveyMessages final : public Observer {
 public:
  void warn(const std::string& message) override { print_message("warning", message); }
  void inform(const std::string& message) override {
    if (::isatty(STDERR_FILENO) != 0) print_message("survey", message);
  }
};

/// Days of the program's run must not end in a file that cannot be written, or replace a profile.
void check_survey_output(const std::string& output) {
  namespace fs = std::filesystem;
  const fs::path file = link_target(output);
  if (::access(fs::absolute(file).parent_path().c_str(), W_OK) != 0)
    throw InputError(output + ": its folder cannot be written to; name another file with -o");
  if (fs::exists(file) &&
      (!fs::is_regular_file(file) || (!fs::is_empty(file) && !is_survey_file(file))))
    throw InputError(output + ": exists and is no survey; name another file with -o");
}

/// Without the namespaces of the function and of its template arguments.
std::string unqualified(std::string name) {
  for (std::size_t end = 0; (end = name.find("::")) != std::string::npos;) {
    const std::size_t start = name.find_last_of("<>(){}, ", end) + 1;
    name.erase(start, end + 2 - start);
  }
  return name;
}

std::string evidence_text(const SurveyedKernel& kernel) {
  if (kernel.captured_launches == 0) return kernel.finding.reason;
  return fmt::format("{} ({} check{} of {} launch{}{})", kernel.finding.reason, kernel.checks,
                     kernel.checks == 1 ? "" : "s", kernel.captured_launches,
                     kernel.captured_launches == 1 ? "" : "es",
                     kernel.needed_rounding ? ", allowing for rounding" : "");
}

void print_kernels(const SurveyResult& result) {
  constexpr std::size_t longest_name = 60;
  std::vector<Row> sizes{
      {"Kernel", "Share", "Launches", "Own size", "Verdict", "Best size", "Gain"}};
  std::vector<Row> evidence;
  for (const SurveyedKernel& kernel : result.kernels) {
    const std::string name = unqualified(callable_name(kernel.name)).substr(0, longest_name);
    sizes.push_back({name, fmt::format("{:.1f}%", 100 * kernel.share),
                     std::to_string(kernel.launches), kernel.own ? sizes_text(*kernel.own) : "-",
                     name_of(kernel.finding.verdict), kernel.best ? sizes_text(*kernel.best) : "-",
                     kernel.best ? fmt::format("{:.2f}x", kernel.gain) : "-"});
    evidence.push_back({name, evidence_text(kernel)});
  }
  fmt::print("\n");
  print_table(sizes);
  fmt::print("\nA verdict is evidence from this run's inputs, and no proof. Each rests on this:\n");
  print_table(evidence);
  const double saved = result.share_saved() * result.kernel_seconds;
  fmt::print(
      "\nKernels took {} of the program's {}. The best sizes would make them {:.2f}x as fast, and "
      "save up to {}.\n",
      time_text(1e6 * result.kernel_seconds), time_text(1e6 * result.run_seconds),
      1 / (1 - result.share_saved()), time_text(1e6 * saved));
}

void print_advice(const SurveyedKernel& kernel) {
  if (const std::string text = registration_of(kernel); !text.empty())
    fmt::print("\n// {} gains {:.2f}x.\n{}", short_name(kernel.name), kernel.gain, text);
  for (const LimitsCheck& check : kernel.declared) {
    if (check.fault.empty()) {
      fmt::print("\n{}: the sizes that were tried within its limits gave the same results{}.\n",
                 check.name,
                 check.has_memory_per_block ? ", but for memory that it keeps for each block; see "
                                              "that this has room for the largest grid"
                                            : "");
    } else {
      fmt::print(
          "\n{}: its limits allow a size that CHANGES RESULTS: {}. Narrow them, or set:\n  "
          "LAUNCHFIT_KERNEL_LIMITS={}\n",
          check.name, check.fault, shell_word(check.remedy));
    }
  }
}

}  // namespace

ExitStatus survey_command(const SurveyArguments& arguments) {
  if (arguments.command.empty())
    throw InputError("no program is named; write `launchfit survey -- PROGRAM ARGS...`");
  if (!arguments.output.empty()) check_survey_output(arguments.output);
  catch_every_interrupt();
  SurveyMessages messages;
  const SurveyResult result =
      survey_program({arguments.command, arguments.keep,
                      static_cast<std::uint64_t>(arguments.disk_mebibytes) << 20U},
                     messages);
  if (result.kernels.empty()) {
    print_message("warning", "the program launched no kernel that could be traced");
  } else {
    print_kernels(result);
    std::ranges::for_each(result.kernels, print_advice);
    if (!arguments.keep.empty()) fmt::print("\nThe captures are in {}.\n", arguments.keep);
  }
  try {
    if (!arguments.output.empty())
      replace_file(link_target(arguments.output), format_survey(result));
  } catch (const std::system_error& error) {
    throw SaveError(fmt::format("{}: cannot be written ({}); name another file with -o",
                                arguments.output, error.code().message()));
  }
  const int status = result.wait_status;
  if (status == 0) return result.kernels.empty() || result.has_unsafe_limits() ? No : Done;
  print_message("error", fmt::format("{} {}", arguments.command.front(), failure_in(status)));
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it holds any int.
  return static_cast<ExitStatus>(WIFSIGNALED(status) ? 128 + WTERMSIG(status)
                                                     : WEXITSTATUS(status));
}

}  // namespace launchfit::tools
