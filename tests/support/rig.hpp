#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include <launchfit/service.hpp>
#include "service/device/platform.hpp"
#include "tests/support/files.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/samples.hpp"

namespace launchfit::test {

/// A test with a folder, and options that ignore the environment, save there and keep the log.
class WithOptions : public ::testing::Test {
 protected:
  /// Writes a profile and adds it to the inputs.
  fs::path input(const detail::Profile& profile, const std::string& name = "input.json");

  [[nodiscard]] detail::Profile saved() const { return detail::read_profile(options.output_file); }

  Folder folder;
  std::vector<std::string> log;
  Options options{.output_file = folder / "sizes.json",
                  .log_sink = [this](LogLevel, std::string_view text) { log.emplace_back(text); },
                  .use_environment = false};
};

/// On described devices, a kernel's pointer is the address of its resources.
using DescribedKernel = detail::KernelResources;

/// What `cudaSetDevice` would have chosen on this thread.
inline thread_local int chosen_device = 0;

/// An H100 cut down to `sm_count` SMs.
detail::DeviceDescription slice(const std::string& name, int sm_count);

/// A service on described devices.
class WithService : public WithOptions {
 protected:
  WithService() { chosen_device = 0; }

  /// Made on first use, from `options` and `devices`.
  Service& service();

  /// Drops the service and its log, as if the program had ended.
  void restart();

  /// Registers the ATLAS way.
  void add(const DescribedKernel& kernel, int index = 0, int grid_hint = 0, int max_threads = 0);

  /// Registers the typed way.
  KernelHandle add(const DescribedKernel& kernel, const KernelLimits& limits, int index = 0);

  /// The answer for a kernel of "Tool", with its origin.
  Launch lookup(int index = 0, int dynamic_memory = 0);

  std::vector<detail::DeviceDescription> devices{detail::described_h100()};
  DescribedKernel light{.symbol = "light()", .registers = 16};
  DescribedKernel bounded{.symbol = "bounded()", .registers = 64, .max_threads = 256};

 private:
  std::unique_ptr<Service> service_;
};

}  // namespace launchfit::test
