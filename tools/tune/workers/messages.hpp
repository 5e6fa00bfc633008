#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "profiles/src/profile.hpp"
#include "tools/tune/fate.hpp"
#include "tuning/jit/compiler.hpp"
#include "tuning/space/model.hpp"

// What the command and its workers say to each other. Both ends are one executable.
//
// A compile worker answers each CompileJob with a Compilation or a Trouble.
// The GPU worker answers Setup with GpuFound and then GpuReady, and each Heat with any number of
// Steps and then a HeatResult. After a Trouble it ends.

namespace launchfit::tools {

struct Setup {
  std::string file{};
  std::string text{};
  ProblemSize size{};
  int ordinal = 0;
  bool checks_outputs = true;
};

/// Sent before the slow part of starting CUDA, so that compiling can begin.
struct GpuFound {
  detail::DeviceKey device{};
  std::string architecture{};
};

struct GpuReady {
  detail::DeviceKey device{};  ///< With the SMs of an MPS share, as the service sees it.
};

struct Entrant {
  detail::Point point{};
  detail::CompiledKernel kernel{};
  bool is_default = false;
};

/// Configurations to check and to time against each other. The first that a worker ever runs gives
/// the expected values of outputs that have no reference.
struct Heat {
  std::vector<Entrant> entrants{};
  bool is_final = false;
  bool has_incumbent = false;          ///< The first wins a tie.
  detail::CompiledKernel inspector{};  ///< Only in a worker's first heat.
};

/// Whom to blame for whatever happens next. It also restarts the deadline.
struct Step {
  std::size_t entrant = 0;
};

struct EntrantResult {
  Fate fate = Fate::Measured;
  std::string message{};
  std::vector<double> times_us{};
  double ratio = 1;   ///< Its time over the first entrant's.
  double error = -1;  ///< Negative if nothing was checked.
  std::string resources{};
};

struct HeatResult {
  std::vector<EntrantResult> entrants{};
  std::size_t winner = 0;  ///< If all were measured.
  std::vector<std::string> notices{};
};

struct Trouble {
  enum class Kind { Candidate, BadInput, Machine };

  Kind kind = Kind::Candidate;
  std::string message{};
};

using Message = std::variant<Trouble, detail::CompileJob, detail::Compilation, Setup, GpuFound,
                             GpuReady, Heat, Step, HeatResult>;

/// False, or nothing, if the other end has gone.
bool send_message(int socket, const Message& message);
std::optional<Message> receive_message(int socket);

}  // namespace launchfit::tools
