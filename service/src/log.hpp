#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <launchfit/options.hpp>

namespace spdlog {
class logger;
}

namespace launchfit::detail::inline service {

/// One service's logger. It is not in spdlog's registry, so the host's loggers are unaffected.
class Log {
 public:
  explicit Log(const Options& options);

  void info(std::string_view message) const;
  void warning(std::string_view message) const;
  void error(std::string_view message) const;

  /// Information that the user asked for, and so sees at the default level too.
  void report(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
  bool shows_info_;
};

/// Warnings held back until their work is kept. Threads may race to do one piece of work, and only
/// the one whose result is kept logs them.
class Warnings {
 public:
  explicit Warnings(const Options& options) : strict_(options.strict) {}

  /// Something wrong with an input file. Under `Strict` it throws InputError.
  void problem(std::string message);

  /// Something worth knowing that is nobody's mistake.
  void notice(std::string message);

  void write_to(const Log& log) const;

 private:
  bool strict_;
  std::vector<std::string> messages_;
};

}  // namespace launchfit::detail::inline service
