#pragma once

#include <span>
#include <string_view>

#include "tuning/expression/datum.hpp"

namespace launchfit::detail::inline tuning {

/// A function that expressions may call, with one argument or more. It throws OperationFault.
struct Builtin {
  std::string_view name;
  std::size_t most_arguments;
  Datum (*call)(std::span<const Datum> arguments);
};

std::span<const Builtin> builtins();

}  // namespace launchfit::detail::inline tuning
