#pragma once

#include <string_view>

namespace launchfit::tools {

/// The first argument of a process that is a worker.
inline constexpr std::string_view worker_flag = "--internal-worker";
inline constexpr int worker_socket = 3;
inline constexpr const char* compile_role = "compile";
inline constexpr const char* gpu_role = "gpu";

/// The whole life of a worker process. `parent` is the process id of the command.
[[noreturn]] void work_as(std::string_view role, std::string_view parent);

}  // namespace launchfit::tools
