#pragma once

namespace launchfit::detail::inline tuning {

enum class CompilerKind { Nvrtc, Nvcc };

}  // namespace launchfit::detail::inline tuning
