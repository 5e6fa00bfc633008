#include <spdlog/fmt/fmt.h>

#include "report/contents.hpp"
#include "support/files.hpp"
#include "tools/command/commands.hpp"
#include "tools/command/output.hpp"

namespace launchfit::tools {

ExitStatus report(const ReportArguments& arguments) {
  namespace fs = std::filesystem;
  const fs::path output = arguments.output;
  if (fs::exists(output) &&
      (!fs::is_regular_file(output) || (!fs::is_empty(output) && !is_report_page(output))))
    throw InputError(arguments.output + ": exists and is no report; name another file with -o");

  ReportContents contents;
  for (const std::string& input : arguments.inputs) contents.read(input);
  contents.merge_repeats();
  for (const std::string& warning : contents.warnings) print_message("warning", warning);
  if (contents.choices.empty() && contents.searches.empty() && contents.campaigns.empty() &&
      contents.surveys.empty()) {
    print_message("error",
                  "there are no sizes or results in those files, so no report was written");
    return No;
  }
  try {
    replace_file(link_target(output), report_page(contents));
  } catch (const std::system_error& error) {
    throw SaveError(fmt::format("{}: cannot be written ({}); name another file with -o",
                                arguments.output, error.code().message()));
  }
  fmt::print("The report is {}.\n", arguments.output);
  return Done;
}

}  // namespace launchfit::tools
