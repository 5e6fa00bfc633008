#include "gpu/texture.hpp"

#include <algorithm>
#include <cstring>

namespace launchfit::detail::inline gpu {

Texture::Texture(const TextureLayout& layout, const Region& values)
    : values_(values), extents_(layout.extents) {
  const auto [width, height, depth] = layout.extents;
  CUDA_RESOURCE_DESC resource{};
  if (width == 0) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {values.start, layout.format, layout.channels, values.bytes};
  } else {
    const CUDA_ARRAY3D_DESCRIPTOR shape{width, height, depth, layout.format, layout.channels, 0};
    CUarray array = nullptr;
    driver_.check(driver_.create_array(&array, &shape), "making a texture");
    array_.reset(array);
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array;
  }
  driver_.check(driver_.create_texture(&object_, &resource, &layout.sampling, nullptr),
                "making a texture");
}

void Texture::update(const GpuQueue& queue) const {
  if (!array_) return;
  const std::size_t height = std::max<std::size_t>(extents_[1], 1);
  const std::size_t depth = std::max<std::size_t>(extents_[2], 1);
  const std::size_t row_bytes = values_.bytes / height / depth;
  CUDA_MEMCPY3D copy;
  std::memset(&copy, 0, sizeof(copy));
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = values_.start;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = array_.get();
  copy.srcPitch = copy.WidthInBytes = row_bytes;
  copy.srcHeight = copy.Height = height;
  copy.Depth = depth;
  driver_.check(driver_.copy_box(&copy, queue.stream()), "filling a texture");
}

}  // namespace launchfit::detail::inline gpu
