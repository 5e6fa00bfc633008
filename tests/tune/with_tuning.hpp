#pragma once

#include <sys/stat.h>

#include <sstream>

#include "tests/tools/command.hpp"
#include "tests/tuning/problem_samples.hpp"

namespace launchfit::test {

/// Runs `launchfit tune` on tests/data/moody.cu, with the real compiler and the stand-in driver.
class WithTuning : public WithCommand {
 protected:
  WithTuning() {
    folder.write("moody.cu", contents(data_file("moody.cu")));
    ::mkfifo((folder / "pipe_that_nobody_writes").c_str(), 0600);
    folder.write("p.yaml", yaml_problem);
    variables = {"LAUNCHFIT_CACHE_DIR=cache", "STAND_IN_LOG=loaded",
                 "LD_LIBRARY_PATH=" LAUNCHFIT_STAND_IN_FOLDER};
  }

  void use_real_gpu() {
    variables = {"LAUNCHFIT_CACHE_DIR=cache"};
    if (const Outcome outcome = run({"device"}); means_no_gpu(outcome)) GTEST_SKIP() << outcome.err;
  }

  void use_stateful_kernel() { folder.write("moody.cu", contents(data_file("stateful.cu"))); }

  void edit(const std::string& from, const std::string& to, const char* file = "p.yaml") {
    folder.write(file, replaced(contents(folder / file), from, to));
  }

  /// One configuration for each, in this order, beside the good ones.
  void add_moods(const std::string& moods) {
    edit("mood: [0]", "mood: [" + moods + "]");
    edit("block:", "constraints: [mood == 0 or delay == 30]\nsearch: exhaustive\nblock:");
  }

  static std::vector<std::string> tune_with(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"tune", "p.yaml"});
    return arguments;
  }

  /// The whole lines of the journal that are results.
  std::vector<nlohmann::json> records() {
    std::vector<nlohmann::json> all;
    std::istringstream lines{fs::exists(folder / "p.journal") ? contents(folder / "p.journal")
                                                              : ""};
    for (std::string line; std::getline(lines, line);) {
      const auto record = nlohmann::json::parse(line, nullptr, false);
      if (record.contains("fate") && !record.contains("final")) all.push_back(record);
    }
    return all;
  }

  /// As `fate: message`.
  std::string fate_of(int mood) {
    for (const nlohmann::json& record : records()) {
      if (record["parameters"]["mood"] == mood)
        return record.value("fate", "") + ": " + record.value("message", "");
    }
    return "not tried";
  }
};

}  // namespace launchfit::test
