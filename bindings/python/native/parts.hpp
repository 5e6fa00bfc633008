#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include <launchfit/kernel_handle.hpp>
#include <launchfit/parameters.hpp>

// The parts of launchfit._native, whose types _native.pyi gives. Addresses and streams are
// integers.

namespace launchfit::detail::inline bindings {

namespace nb = nanobind;

/// For every call that may wait, since the GPU may be waiting for another Python thread.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_service(nb::module_& module);
void bind_launching(nb::module_& module);

/// From None, an integer, or up to three of them. Throws TypeError for anything else.
ProblemSize problem_size_of(nb::handle size);

nb::dict dict_of(const Parameters& parameters);

template <typename T>
T* pointer_at(std::uintptr_t address) {
  return std::bit_cast<T*>(address);
}

}  // namespace launchfit::detail::inline bindings
