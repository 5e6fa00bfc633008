#include "service/src/log.hpp"

#include <cxxabi.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <launchfit/errors.hpp>
#include "service/device/fork_guard.hpp"

namespace launchfit::detail::inline service {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
  switch (level) {
    case LogLevel::Info: return spdlog::level::info;
    case LogLevel::Warning: return spdlog::level::warn;
    case LogLevel::Error: return spdlog::level::err;
    case LogLevel::Off: break;
  }
  return spdlog::level::off;
}

class HostSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit HostSink(LogSink receive) : receive_(std::move(receive)) {}

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    LogLevel level = LogLevel::Error;
    if (message.level == spdlog::level::info) level = LogLevel::Info;
    if (message.level == spdlog::level::warn) level = LogLevel::Warning;
    try {
      receive_(level, {message.payload.data(), message.payload.size()});
    } catch (const abi::__forced_unwind&) {
      throw;  // A cancelled thread must go on unwinding.
    } catch (...) {
      return;  // A message that the host cannot take is no reason to fail a look-up.
    }
  }
  void flush_() override {}

 private:
  LogSink receive_;
};

/// Neither sink locks: spdlog's mutexes could be inherited, held, by a forked child.
spdlog::sink_ptr make_sink(const LogSink& host_sink) {
  if (host_sink) return std::make_shared<HostSink>(host_sink);
  return std::make_shared<spdlog::sinks::stderr_sink_st>();
}

void write(spdlog::logger& logger, LogLevel level, std::string_view message) {
  const std::lock_guard lock{log_mutex()};
  logger.log(to_spdlog(level), spdlog::string_view_t{message.data(), message.size()});
}

}  // namespace

Log::Log(const Options& options)
    : logger_(std::make_shared<spdlog::logger>("launchfit", make_sink(options.log_sink))),
      shows_info_(options.log_level == LogLevel::Info) {
  logger_->set_pattern("[%n] %l: %v");
  logger_->set_level(options.log_level == LogLevel::Warning ? spdlog::level::info
                                                            : to_spdlog(options.log_level));
}

void Log::info(std::string_view message) const {
  if (shows_info_) report(message);
}

void Log::report(std::string_view message) const { write(*logger_, LogLevel::Info, message); }
void Log::warning(std::string_view message) const { write(*logger_, LogLevel::Warning, message); }
void Log::error(std::string_view message) const { write(*logger_, LogLevel::Error, message); }

void Warnings::problem(std::string message) {
  if (strict_) throw InputError(message);
  notice(std::move(message));
}

void Warnings::notice(std::string message) { messages_.push_back(std::move(message)); }

void Warnings::write_to(const Log& log) const {
  for (const std::string& message : messages_) log.warning(message);
}

}  // namespace launchfit::detail::inline service
