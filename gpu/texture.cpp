#include "gpu/texture.hpp"

#include <algorithm>

namespace launchfit::detail::inline gpu {

Texture::Texture(const TextureLayout& layout, const Region& values) {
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
    copy_.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy_.srcDevice = values.start;
    copy_.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy_.dstArray = array;
    copy_.srcHeight = copy_.Height = std::max<std::size_t>(height, 1);
    copy_.Depth = std::max<std::size_t>(depth, 1);
    copy_.srcPitch = copy_.WidthInBytes = values.bytes / copy_.Height / copy_.Depth;
  }
  driver_.check(driver_.create_texture(&object_, &resource, &layout.sampling, nullptr),
                "making a texture");
}

void Texture::update(const GpuQueue& queue) const {
  if (array_) driver_.check(driver_.copy_box(&copy_, queue.stream()), "filling a texture");
}

}  // namespace launchfit::detail::inline gpu
