#pragma once

#include "tuning/problem/instance.hpp"

// What a kernel is passed. Faults throw InputError.

namespace launchfit::detail::inline tuning {

/// Its type in that configuration.
DataType type_of(const Argument& argument, const Parameters& parameters);

/// Of all configurations, each once.
std::vector<ElementType> element_types_of(const Argument& argument, const Problem& problem);

/// Gives the address, or the texture object, of the array at that position among the arguments.
using AddressOf = std::function<std::uint64_t(std::size_t position)>;

/// The bytes of the argument at that position. A struct is laid out as C++ does it.
std::vector<std::byte> passed_bytes(const Instance& instance, std::size_t position,
                                    const Parameters& parameters, const AddressOf& address_of);

}  // namespace launchfit::detail::inline tuning
