#pragma once

#include <array>

#include "gpu/gpu_queue.hpp"

namespace launchfit::detail::inline gpu {

struct TextureLayout {
  CUarray_format format = CU_AD_FORMAT_FLOAT;
  unsigned channels = 1;
  std::array<std::size_t, 3>
      extents{};  ///< 0 for an axis that it lacks. With none, it is linear memory.
  CUDA_TEXTURE_DESC sampling{};
};

/// A texture object with the values of an array. Needs a current context, and throws DeviceError.
class Texture {
 public:
  Texture(const TextureLayout& layout, const Region& values);
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture() { driver_.destroy_texture(object_); }

  [[nodiscard]] CUtexObject object() const { return object_; }
  /// Queues the copy that gives it the array's values of now.
  void update(const GpuQueue& queue) const;

 private:
  const CudaDriver& driver_ = CudaDriver::get();
  std::unique_ptr<CUarray_st, decltype(&cuArrayDestroy)> array_{nullptr, driver_.destroy_array};
  Region values_;
  std::array<std::size_t, 3> extents_;
  CUtexObject object_ = 0;
};

}  // namespace launchfit::detail::inline gpu
