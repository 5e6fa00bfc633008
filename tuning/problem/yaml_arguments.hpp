#pragma once

#include "tuning/problem/problem.hpp"
#include "tuning/problem/yaml_mapping.hpp"

// Everything here throws InputError.

namespace launchfit::detail::inline tuning {

/// One to three extents; none for null.
std::vector<Expression> read_yaml_extent(const YamlValue* extent, const Problem& problem);

/// False if the key is absent.
bool read_yaml_flag(const YamlMapping& mapping, std::string_view key);

/// Adds the members of `arguments`.
/// With a capture, values that the file leaves out are left for `take_from_capture`.
void read_yaml_arguments(const YamlValue& arguments, Problem& problem, bool has_capture);

/// The position of the argument that the text names.
std::size_t argument_named(const Problem& problem, const Located& name);

}  // namespace launchfit::detail::inline tuning
