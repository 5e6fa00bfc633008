#pragma once

#include "gpu/texture.hpp"
#include "tuning/problem/instance.hpp"

namespace launchfit::detail::inline tuning {

/// For an argument that is a texture, with elements of that type. Makes no call to CUDA. Throws
/// InputError if CUDA has no such texture.
TextureLayout texture_layout(const Argument& argument, const ElementType& type,
                             const Instance& instance);

}  // namespace launchfit::detail::inline tuning
