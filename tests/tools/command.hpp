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

  /// Whether `launchfit device` gave this because there is no GPU. Any other failure fails the
  /// test.
  static bool means_no_gpu(const Outcome& device) {
    const bool is_missing =
        device.status == 1 && (device.err.find("no CUDA driver") != std::string::npos ||
                               device.err.find("no GPU is visible") != std::string::npos);
    EXPECT_TRUE(is_missing || device.status == 0) << device.status << ": " << device.err;
    return is_missing;
  }

  void write(const std::string& name, const detail::Profile& profile) {
    folder.write(name, detail::format_profile(profile));
  }

  Folder folder;
  std::vector<std::string> variables{"CUDA_VISIBLE_DEVICES="};
};

}  // namespace launchfit::test
