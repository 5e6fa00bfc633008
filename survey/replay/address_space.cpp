#include "survey/replay/address_space.hpp"

#include <algorithm>
#include <utility>

namespace launchfit::detail::inline survey {
namespace {

/// The driver honours a wish for an address only in aligned ranges of this size.
constexpr std::uint64_t range_bytes = std::uint64_t{32} << 20U;
constexpr std::uint64_t padding_bytes = std::uint64_t{256} << 10U;
constexpr std::uint64_t span_alignment = 256;

}  // namespace

std::vector<Region> padded_allocations(const CapturedLaunch& launch) {
  std::map<std::uint64_t, std::uint64_t> ends;
  for (const CapturedRegion& region : launch.regions) {
    if (region.variable.empty()) ends[region.address] = region.address + region.bytes;
  }
  std::vector<Region> spans;
  for (const auto& [first, last] : ends) {
    // The range before the first may be the driver's own.
    const std::uint64_t start = std::max(first - padding_bytes, first - first % range_bytes) /
                                span_alignment * span_alignment;
    const std::uint64_t end = (last + padding_bytes) / span_alignment * span_alignment;
    if (spans.empty() || start > spans.back().start + spans.back().bytes)
      spans.push_back({start, 0});
    spans.back().bytes = std::max<std::size_t>(spans.back().bytes, end - spans.back().start);
  }
  return spans;
}

std::set<std::uint64_t> address_ranges_of(const CapturedLaunch& launch) {
  std::set<std::uint64_t> ranges;
  for (const auto& [start, bytes] : padded_allocations(launch)) {
    for (std::uint64_t range = start - start % range_bytes; range < start + bytes;
         range += range_bytes)
      ranges.insert(range);
  }
  return ranges;
}

AddressSpace::AddressSpace(std::span<const std::uint64_t> ranges) {
  for (const std::uint64_t range : ranges) std::ignore = reserve(range);
}

bool AddressSpace::reserve(std::uint64_t range) {
  if (is_mapped_.contains(range)) return true;
  CUdeviceptr given = 0;
  if (driver_.reserve_addresses(&given, range_bytes, range_bytes, range, 0) != CUDA_SUCCESS)
    return false;
  if (given == range) {
    is_mapped_[range] = false;
  } else {
    driver_.free_addresses(given, range_bytes);
  }
  return given == range;
}

void AddressSpace::map(const std::set<std::uint64_t>& ranges, CUdevice device) {
  CUmemAllocationProp memory{};
  memory.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  memory.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  memory.location.id = device;
  const CUmemAccessDesc access{memory.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const char* const action = "allocating memory at the program's addresses";
  for (const std::uint64_t range : ranges) {
    if (!reserve(range)) throw DeviceError("the program's addresses are taken in the worker");
    if (std::exchange(is_mapped_[range], true)) continue;
    CUmemGenericAllocationHandle handle = 0;
    driver_.check(driver_.create_memory(&handle, range_bytes, &memory, 0), action);
    driver_.check(driver_.map_memory(range, range_bytes, 0, handle, 0), action);
    driver_.check(driver_.allow_access(range, range_bytes, &access, 1), action);
  }
}

}  // namespace launchfit::detail::inline survey
