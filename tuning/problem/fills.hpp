#pragma once

#include <cstddef>
#include <span>

#include "tuning/problem/instance.hpp"

// An argument's bytes. Faults throw InputError.

namespace launchfit::detail::inline tuning {

/// Arrays are filled in pieces of this size, each of which can be made alone.
inline constexpr std::size_t fill_piece_bytes = std::size_t{1} << 21U;

/// Also checks that the argument's files are there, and of that size.
std::size_t bytes_of(const Argument& argument, const Instance& instance);

/// `fill` is the argument's own or its reference. The same piece always gets the same bytes.
void fill_piece(const Problem& problem, const Argument& argument, const Fill& fill,
                const Bindings& bindings, std::size_t piece, std::span<std::byte> bytes);

}  // namespace launchfit::detail::inline tuning
