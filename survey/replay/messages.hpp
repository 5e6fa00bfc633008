#pragma once

#include <string>
#include <vector>

#include <launchfit/launch_configuration.hpp>
#include "survey/replay/words.hpp"
#include "tuning/evaluate/workers/messages.hpp"

// A replay worker gets a ReplaySetup, which it does not answer. It then answers each ReplayRequest
// with a ReplayReply, or with a WorkerFailure after which it ends.

namespace launchfit::detail::inline survey {

inline constexpr const char* replay_role = "replay";

struct ReplaySetup {
  std::string gpu{};  ///< The UUID.
  /// The address ranges that any capture needs, so that the worker's own memory lies elsewhere.
  std::vector<std::uint64_t> address_ranges{};
};

struct ReplayRequest {
  enum class Kind {
    Load,     ///< Replays it at its own sizes, and compares that with what the program got.
    Disturb,  ///< Does the same on disturbed memory, which later checks then use too.
    Check,    ///< Of the one item of `sizes`.
    Time,
  };

  Kind kind = Kind::Load;
  std::string capture{};
  words::Disturbance disturbance = words::Disturbance::None;
  std::vector<Launch> sizes{};
  int rounds = 0;
};

/// What the GPU allows one kernel.
struct KernelRoom {
  int sm_count = 0;
  int max_block = 0;
  std::vector<int> resident_blocks{};  ///< Item `i` is for blocks of `i + 1` warps.
};

struct ReplayReply {
  std::string fault{};  ///< Why the capture, or that disturbance of it, is of no use.
  KernelRoom room{};
  double own_us = 0;
  words::Difference difference{};
  std::vector<std::vector<double>> times_us{};  ///< For each of the sizes, one for each round.
};

/// For each of the three messages above.
template <typename Content>
SurveyMessage packed(const Content& content);
template <typename Content>
Content unpacked(const SurveyMessage& message);

}  // namespace launchfit::detail::inline survey
