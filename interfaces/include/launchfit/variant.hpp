#pragma once

#include <functional>
#include <optional>

#include <launchfit/launch_configuration.hpp>
#include <launchfit/parameters.hpp>

namespace launchfit {

/// A count for each axis, like CUDA's `dim3`.
struct Extent {
  int x = 1;  ///< Along x.
  int y = 1;  ///< Along y.
  int z = 1;  ///< Along z.
};

/// Whether all three axes are equal.
constexpr bool operator==(const Extent& a, const Extent& b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
/// Whether any axis differs.
constexpr bool operator!=(const Extent& a, const Extent& b) { return !(a == b); }

/// A `__global__` function, or none.
class KernelPointer {
 public:
  KernelPointer() = default;
  /// From a kernel that has been cast, as for `cudaLaunchKernel`.
  explicit KernelPointer(const void* kernel) : pointer_(kernel) {}
  /// From the kernel's name.
  template <typename... Arguments>
  KernelPointer(void (*kernel)(Arguments...)) : pointer_(reinterpret_cast<const void*>(kernel)) {}

  /// Null if there is none.
  [[nodiscard]] const void* get() const { return pointer_; }

 private:
  const void* pointer_ = nullptr;
};

/// How one configuration is launched, whatever the problem's size. The grid is the size over
/// `items_per_block`, rounded up.
struct Geometry {
  Extent block{};  ///< Threads of a block.
  /// Lets the sizes be checked against the kernel's own limits, and a rebuild be noticed.
  KernelPointer kernel{};
  std::optional<Extent> items_per_block{};  ///< By default an item to each thread.
  std::optional<Extent> max_grid{};         ///< For grid-stride kernels.
  Extent grid_multiple{};                   ///< For cluster kernels.
  int shared_bytes = 0;                     ///< Dynamic shared memory.
  bool cooperative = false;  ///< The whole grid must be resident at once. It needs `kernel`.
};

/// Parameters, and the sizes that go with them. Neither is right without the other.
struct Variant {
  Parameters parameters{};  ///< The configuration.
  Launch launch{};          ///< All but `origin` is zero if it was tuned with no geometry.
};

/// Gives the geometry of each configuration.
using GeometryOf = std::function<Geometry(const Parameters&)>;

}  // namespace launchfit
