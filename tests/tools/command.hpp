#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"

namespace launchfit::test {

/// Runs the built command in a folder of its own, with any GPU hidden.
class WithCommand : public ::testing::Test {
 protected:
  Outcome run(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), LAUNCHFIT_COMMAND);
    return run_program(folder, arguments, variables);
  }

  nlohmann::json run_for_json(std::vector<std::string> arguments, int status = 0) {
    arguments.emplace_back("--json");
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  }

  void write(const std::string& name, const detail::Profile& profile) {
    folder.write(name, detail::format_profile(profile));
  }

  Folder folder;
  std::vector<std::string> variables{"CUDA_VISIBLE_DEVICES="};
};

}  // namespace launchfit::test
