#pragma once

#include <span>
#include <string_view>

#include "tuning/jit/compile_job.hpp"

namespace launchfit::detail::inline tuning {

/// Without string literals, and the compiler's and the toolkit's own constants.
std::vector<ModuleVariable> read_variables(std::string_view ptx);

/// `name` is as in C++, and may leave out the namespaces or function round the variable unless that
/// makes it ambiguous. Null if there is none. Throws ArgumentError if there are several.
const ModuleVariable* variable_named(std::span<const ModuleVariable> variables,
                                     std::string_view name);

/// Whether the text has a declaration of such a variable, whatever `#if` it is under.
bool declares_variable(std::string_view source, std::string_view name);

/// As `it has a, ns::b`.
std::string list_variables(std::span<const ModuleVariable> variables);

}  // namespace launchfit::detail::inline tuning
