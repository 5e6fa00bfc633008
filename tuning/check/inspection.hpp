#ifndef LAUNCHFIT_INSPECTION_HPP
#define LAUNCHFIT_INSPECTION_HPP

// What a tolerance means, and the checks that run on the GPU, where they take less time than a copy
// to the host. NVRTC compiles this file alone, so it includes nothing.

namespace launchfit::inspection {

using Count = unsigned long long;

inline constexpr double largest = 1.7976931348623157e308;

struct Elements {
  const void* data;
  int bytes;  ///< Of each.
  bool is_real;
  bool is_signed;
};

/// How far an element may be from what is expected. The defaults are those of problem files.
struct ElementBounds {
  double absolute = 0;
  double relative = 0;
  bool are_summed = false;  ///< Otherwise it must be within either of the two.
  bool nan_matches_nan = true;
};

struct Comparison {
  Elements output;
  const void* expected;
  Count count;
  ElementBounds bounds;
};

/// The last three are of the expected values that are finite.
struct Tally {
  Count misses = 0;
  Count first_miss = ~Count{0};
  double gaps = 0;
  double squared_gaps = 0;
  Count finite = 0;
  double sizes = 0;
  double squared_sizes = 0;
};

template <typename T>
T item(const void* data, Count i) {
  return static_cast<const T*>(data)[i];
}

inline Count bits_at(const Elements& elements, Count i) {
  switch (elements.bytes) {
    case 1: return item<unsigned char>(elements.data, i);
    case 2: return item<unsigned short>(elements.data, i);
    case 4: return item<unsigned>(elements.data, i);
    default: return item<Count>(elements.data, i);
  }
}

inline double half_value(Count bits) {
  const Count exponent = bits >> 10U & 0x1fU;
  const Count fraction = bits & 0x3ffU;
  const Count steps = exponent == 0 ? fraction : (fraction | 0x400U) << (exponent - 1);
  const double size = exponent == 0x1f ? largest * 2 * (fraction == 0 ? 1 : 0)
                                       : static_cast<double>(steps) / 0x1p24;
  return bits >> 15U == 0 ? size : -size;
}

inline double value_at(const Elements& elements, Count i) {
  if (elements.is_real && elements.bytes == 4) return item<float>(elements.data, i);
  if (elements.is_real && elements.bytes == 8) return item<double>(elements.data, i);
  const Count bits = bits_at(elements, i);
  if (elements.is_real) return half_value(bits);
  if (!elements.is_signed) return static_cast<double>(bits);
  const int spare = 64 - 8 * elements.bytes;
  return static_cast<double>(static_cast<long long>(bits << spare) >> spare);
}

inline double size_of(double value) { return value < 0 ? -value : value; }
inline bool is_number(double value) { return size_of(value) >= 0; }

/// Whether an element passes that is `gap` away from `expected`.
inline bool accepts(const ElementBounds& bounds, double value, double expected, double gap) {
  if (!is_number(value) || !is_number(expected))
    return bounds.nan_matches_nan && is_number(value) == is_number(expected);
  if (gap == 0 || gap > largest) return gap == 0;
  const double relative = bounds.relative * size_of(expected);
  return bounds.are_summed ? gap <= bounds.absolute + relative
                           : gap <= bounds.absolute || gap <= relative;
}

/// Of every `stride`th element from `first`.
inline Tally tally_of(const Comparison& work, Count first, Count stride) {
  Elements reference = work.output;
  reference.data = work.expected;
  Tally tally;
  for (Count i = first; i < work.count; i += stride) {
    const double value = value_at(work.output, i);
    const double expected = value_at(reference, i);
    const double size = size_of(expected);
    if (size <= largest) {
      ++tally.finite;
      tally.sizes += size;
      tally.squared_sizes += size * size;
    }
    const bool is_same = bits_at(work.output, i) == bits_at(reference, i) ||
                         (!is_number(value) && !is_number(expected));
    double gap = is_same ? 0 : size_of(value - expected);
    // Large integers that differ can round to one double.
    if (!reference.is_real && !is_same && gap == 0) gap = 1;
    tally.gaps += gap;
    tally.squared_gaps += gap * gap;
    if (accepts(work.bounds, value, expected, gap)) continue;
    if (tally.misses++ == 0) tally.first_miss = i;
  }
  return tally;
}

/// A share of a sum that changes with any byte. `data` need not be aligned.
inline Count checksum_of(const unsigned char* data, Count bytes, Count first, Count stride) {
  const auto mixed = [](Count bits, Count place) {
    bits = (bits + place * 0x9e3779b97f4a7c15ULL) * 0xd6e8feb86659fd93ULL;
    return bits ^ bits >> 32U;
  };
  const Count to_boundary = -reinterpret_cast<Count>(data) % 8;
  const Count head = to_boundary < bytes ? to_boundary : bytes;
  const Count words = (bytes - head) / 8;
  Count sum = 0;
  for (Count i = first; i < words; i += stride) sum += mixed(item<Count>(data + head, i), i);
  for (Count i = first; i < bytes - 8 * words; i += stride)
    sum += mixed(data[i < head ? i : i + 8 * words], i);
  return sum;
}

#ifdef __CUDACC_RTC__

template <typename T>
void add_from_warp(T* total, T share) {
  for (int reach = 16; reach > 0; reach /= 2) share += __shfl_down_sync(~0U, share, reach);
  if (threadIdx.x % 32 == 0) atomicAdd(total, share);
}

extern "C" __global__ void launchfit_compare(Comparison work, Tally* total) {
  const Tally share = tally_of(work, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
  if (share.misses > 0) atomicMin(&total->first_miss, share.first_miss);
  add_from_warp(&total->misses, share.misses);
  add_from_warp(&total->gaps, share.gaps);
  add_from_warp(&total->squared_gaps, share.squared_gaps);
  add_from_warp(&total->finite, share.finite);
  add_from_warp(&total->sizes, share.sizes);
  add_from_warp(&total->squared_sizes, share.squared_sizes);
}

extern "C" __global__ void launchfit_checksum(const unsigned char* data, Count bytes,
                                              Count* total) {
  add_from_warp(total, checksum_of(data, bytes, blockIdx.x * blockDim.x + threadIdx.x,
                                   gridDim.x * blockDim.x));
}

#endif

}  // namespace launchfit::inspection

#endif
