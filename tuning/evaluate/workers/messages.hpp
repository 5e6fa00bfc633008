#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "profiles/src/profile.hpp"
#include "tuning/engine/trial.hpp"
#include "tuning/jit/compiler.hpp"
#include "tuning/space/model.hpp"

// What a tuning process and its workers send to each other.
//
// A compile worker answers each CompileJob with a Compilation or a WorkerFailure.
// The GPU worker answers Setup with GpuFound and then GpuReady, and each MeasureRequest with any
// number of Steps and then a MeasureResult. After a WorkerFailure it ends.

namespace launchfit::detail::inline tuning {

/// Raise it when a message changes, so that a worker of another release is refused.
inline constexpr const char* worker_protocol = "5";

inline constexpr int rounds_in_the_final = 16;
/// Where energy counts, a round takes about a second for each configuration and size.
inline constexpr int energy_rounds_in_the_final = 3;

struct Setup {
  std::string file{};
  std::string text{};
  std::vector<ProblemSize> sizes{};
  std::string objective{};
  int ordinal = 0;
  bool checks_outputs = true;
  bool flushes_l2 = false;
};

/// Sent before the slow part of starting CUDA, so that compiling can begin.
struct GpuFound {
  DeviceKey device{};
  std::string architecture{};
};

struct GpuReady {
  DeviceKey device{};  ///< With the SMs of an MPS share, as the service sees it.
};

struct RequestedCandidate {
  Point point{};
  CompiledKernel kernel{};
  bool is_default = false;
};

/// Configurations to check and to time against each other. The first that a worker ever runs gives
/// the expected values of outputs that have no reference.
struct MeasureRequest {
  std::vector<RequestedCandidate> candidates{};
  bool is_final = false;
  double seconds = 0;          ///< If above 0, rounds are left out to end within that time.
  CompiledKernel inspector{};  ///< These two are only in a worker's first request.
  CompiledKernel reference{};
};

/// The candidate that is marked as failed if the worker now crashes or hangs. It also restarts the
/// deadline.
struct Step {
  /// A failure of any but the first is the problem's, and ends the tuning. A script's `verify` has
  /// no deadline.
  enum class Work { Candidate, Reference, Command, Verify };

  std::size_t candidate = 0;
  Work work = Work::Candidate;
};

struct CandidateResult {
  TrialOutcome outcome = TrialOutcome::Measured;
  std::string message{};
  std::map<std::string, std::vector<double>> samples{};  ///< By the name of the measurement.
  bool is_dropped = false;
  double error = -1;  ///< Negative if nothing was checked.
  std::string resources{};
  double check_s = 0;
  bool is_surely_wrong = false;
};

struct MeasureResult {
  std::vector<CandidateResult> candidates{};
  std::vector<std::string> notices{};
  OutputChecks checks{};
  double seconds = 0;
};

struct WorkerFailure {
  enum class Kind { Candidate, BadInput, Machine };

  Kind kind = Kind::Candidate;
  std::string message{};
};

/// Between a survey and its workers. `survey/replay/messages.hpp` gives it its meaning.
struct SurveyMessage {
  std::vector<std::uint8_t> bytes{};
};

using Message = std::variant<WorkerFailure, CompileJob, Compilation, Setup, GpuFound, GpuReady,
                             MeasureRequest, Step, MeasureResult, SurveyMessage>;

/// False, or nothing, if the other end has gone.
bool send_message(int socket, const Message& message);
std::optional<Message> receive_message(int socket);

}  // namespace launchfit::detail::inline tuning
