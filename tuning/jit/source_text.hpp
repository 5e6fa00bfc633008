#pragma once

#include <string>
#include <string_view>

namespace launchfit::detail::inline tuning {

/// C++ text without its comments, blank lines and carriage returns, and with each run of spaces as
/// one. Literals stay as they are. Stored digests are made of it, so its result must never change.
std::string code_of_source(std::string_view text);

}  // namespace launchfit::detail::inline tuning
