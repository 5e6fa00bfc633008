#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include <launchfit/errors.hpp>
#include <launchfit/launch_configuration.hpp>
#include "profiles/src/profile_format.hpp"

namespace launchfit {

inline std::ostream& operator<<(std::ostream& out, const LaunchConfiguration& sizes) {
  return out << detail::describe(sizes);
}

inline std::ostream& operator<<(std::ostream& out, Origin origin) {
  return out << to_string(origin);
}

namespace detail {
inline std::ostream& operator<<(std::ostream& out, const Entry& entry) {
  return out << format_profile({entry});
}
}  // namespace detail

namespace test {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

/// Matches text that has every one of the pieces.
template <typename... Pieces>
::testing::Matcher<std::string> says(const Pieces&... pieces) {
  return ::testing::AllOfArray(
      std::vector<::testing::Matcher<std::string>>{::testing::HasSubstr(pieces)...});
}

/// The message of the `Expected` that `call` throws.
template <typename Expected, typename Call>
std::string thrown(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Expected& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

constexpr LaunchConfiguration linear(int grid, int block) { return {grid, 1, 1, block, 1, 1}; }

}  // namespace test
}  // namespace launchfit
