#pragma once

#include <array>

#include "profiles/src/profile.hpp"
#include "tuning/engine/summary.hpp"

namespace launchfit::detail::inline campaign {

enum class Stage { Skipped, Planned, Queued, Running, Done, Failed, Unknown };

inline constexpr std::array stage_names{"skipped", "planned", "queued", "running",
                                        "done",    "failed",  "unknown"};

constexpr const char* name_of(Stage stage) {
  return stage_names.at(static_cast<std::size_t>(stage));
}

struct Winner {
  DeviceKey device{};
  std::string tool{};
  TunedVariant variant{};
  Rate rate{};
};

/// A task's state file. That of a task which was killed still has the stage `Running`.
struct TaskState {
  Stage stage = Stage::Running;
  std::string work_digest{};
  int batch = 0;
  std::string reason{};  ///< Why it failed.
  bool was_interrupted = false;
  std::size_t configurations = 0;
  std::size_t resumed = 0;  ///< Those that earlier runs had tried.
  std::vector<std::string> warm_from{};
  std::optional<Winner> winner{};  ///< Only once it is done.
};

/// Tasks that were handed over together: one job array, or one run on this machine.
struct Batch {
  int number = 0;
  std::string work_digest{};
  std::vector<std::string> tasks{};  ///< By their index in the array.
  bool is_local = false;
  std::string job{};  ///< Slurm's id. Empty if Slurm gave none, which need not mean it has none.
  std::string cluster{};  ///< Where Slurm said that it sent the array; empty for the usual one.
};

}  // namespace launchfit::detail::inline campaign
