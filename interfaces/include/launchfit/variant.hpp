#pragma once

#include <functional>
#include <optional>

#include <launchfit/launch_configuration.hpp>
#include <launchfit/parameters.hpp>

namespace launchfit {

struct Extent {
  int x = 1;
  int y = 1;
  int z = 1;
};

constexpr bool operator==(const Extent& a, const Extent& b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
constexpr bool operator!=(const Extent& a, const Extent& b) { return !(a == b); }

/// A `__global__` function, or none.
class KernelPointer {
 public:
  KernelPointer() = default;
  explicit KernelPointer(const void* kernel) : pointer_(kernel) {}
  template <typename... Arguments>
  KernelPointer(void (*kernel)(Arguments...)) : pointer_(reinterpret_cast<const void*>(kernel)) {}

  [[nodiscard]] const void* get() const { return pointer_; }

 private:
  const void* pointer_ = nullptr;
};

/// How one configuration is launched, whatever the problem's size. The grid is the size over
/// `items_per_block`, rounded up.
struct Geometry {
  Extent block{};
  /// Lets the sizes be checked against the kernel's own limits, and a rebuild be noticed.
  KernelPointer kernel{};
  std::optional<Extent> items_per_block{};  ///< By default an item to each thread.
  std::optional<Extent> max_grid{};         ///< For grid-stride kernels.
  Extent grid_multiple{};                   ///< For cluster kernels.
  int shared_bytes = 0;                     ///< Dynamic shared memory.
  bool cooperative = false;
};

/// Parameters, and the sizes that go with them. Neither is right without the other.
struct Variant {
  Parameters parameters{};
  Launch launch{};  ///< All but `origin` is zero if it was tuned with no geometry.
};

using GeometryOf = std::function<Geometry(const Parameters&)>;

}  // namespace launchfit
