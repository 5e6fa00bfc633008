#ifndef LAUNCHFIT_INSPECTION_HPP
#define LAUNCHFIT_INSPECTION_HPP

// What a tolerance means, and the work on arrays that runs on the GPU, where it takes less time
// than a copy to the host. NVRTC compiles this file straight after elements.hpp.

#ifndef __CUDACC_RTC__
#include "tuning/check/elements.hpp"
#endif

namespace launchfit::inspection {

/// How far an element may be from what is expected. The defaults are those of problem files.
struct ElementBounds {
  double absolute = 0;
  double relative = 0;
  bool are_summed = false;  ///< Otherwise it must be within either of the two.
  bool nan_matches_nan = true;
};

/// The leading 16 bits of a double that is 0 or more.
using Coarse = unsigned short;

struct Comparison {
  Elements output;
  const void* expected;
  Count count;
  ElementBounds bounds;
  const Coarse* allowances = nullptr;  ///< For each element, beside `bounds.absolute`.
  double allowance_factor = 1;
};

/// The last two are of the expected values that are finite.
struct Tally {
  Count misses = 0;
  Count first_miss = ~Count{0};
  double gaps = 0;
  double squared_gaps = 0;
  Count finite = 0;
  double squared_sizes = 0;
};

inline Coarse coarse_of(double value) {
  return static_cast<Coarse>(same_bits<Count>(value) >> 48U);
}

inline double value_of(Coarse coarse) { return same_bits<double>(Count{coarse} << 48U); }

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
  const Elements reference = work.output.at(work.expected);
  Tally tally;
  for (Count i = first; i < work.count; i += stride) {
    const double value = value_at(work.output, i);
    const double expected = value_at(reference, i);
    const double size = size_of(expected);
    if (size <= largest) {
      ++tally.finite;
      tally.squared_sizes += size * size;
    }
    const bool is_same = bits_at(work.output, i) == bits_at(reference, i) ||
                         (!is_number(value) && !is_number(expected));
    double gap = is_same ? 0 : size_of(value - expected);
    // Large integers that differ can round to one double.
    if (!reference.is_real && !is_same && gap == 0) gap = 1;
    tally.gaps += gap;
    tally.squared_gaps += gap * gap;
    ElementBounds bounds = work.bounds;
    const double allowance =
        work.allowances == nullptr ? 0 : work.allowance_factor * value_of(work.allowances[i]);
    bounds.absolute = allowance > bounds.absolute ? allowance : bounds.absolute;
    if (accepts(bounds, value, expected, gap)) continue;
    if (tally.misses++ == 0) tally.first_miss = i;
  }
  return tally;
}

inline Count mixed(Count bits, Count place) {
  bits = (bits + place * 0x9e3779b97f4a7c15ULL) * 0xd6e8feb86659fd93ULL;
  return bits ^ bits >> 32U;
}

/// A share of a sum that changes with any byte. `data` need not be aligned.
inline Count checksum_of(const unsigned char* data, Count bytes, Count first, Count stride) {
  const Count to_boundary = -reinterpret_cast<Count>(data) % 8;
  const Count head = to_boundary < bytes ? to_boundary : bytes;
  const Count words = (bytes - head) / 8;
  Count sum = 0;
  for (Count i = first; i < words; i += stride) sum += mixed(item<Count>(data + head, i), i);
  for (Count i = first; i < bytes - 8 * words; i += stride)
    sum += mixed(data[i < head ? i : i + 8 * words], i);
  return sum;
}

// Each of the following is applied to the indices from 0 to some count, by the kernel `kernel`.

/// Copies elements to another type. Real numbers are rounded to the nearest.
struct Convert {
  static constexpr const char* kernel = "launchfit_convert";

  Elements from;
  Elements to;

  void operator()(Count i) const {
    const double value = value_at(from, i);
    Count bits = bits_at(from, i);
    if (to.is_real) {
      bits = bits_of_real(to, value);
    } else if (from.is_real) {
      // A NaN, as of an unwritten element, becomes all ones.
      bits = static_cast<Count>(size_of(value) < 0x1p63 ? static_cast<long long>(value) : -1);
    } else if (value < 0 && from.bytes < 8) {
      bits |= ~Count{0} << (8 * from.bytes);
    }
    set_bits(const_cast<void*>(to.data), to.bytes, i, bits);
  }
};

/// Copies real numbers, each moved towards zero by a random number of its smallest steps. What is
/// moved that way stays in range, should it be used as an index. Zeros, subnormal numbers,
/// infinities and NaNs are copied as they are.
struct Perturb {
  static constexpr const char* kernel = "launchfit_perturb";
  Elements from;
  void* to;
  Count seed;
  Count most_steps;
  Count factor;       ///< Multiplies the steps.
  bool is_mirrored;   ///< What would move most moves least.
  bool spares_whole;  ///< Whole numbers stay, since sentinels and flags are such.
  Count one_in;       ///< Only so few are moved.

  void operator()(Count i) const {
    const Count bits = bits_at(from, i);
    const Count magnitude = bits & ~(Count{1} << (8 * from.bytes - 1));
    const Count random = mixed(mixed(seed, i), seed);
    const Count draw = (random >> 8U) % most_steps;
    const Count steps = factor * (is_mirrored ? most_steps - draw : draw + 1);
    const double size = size_of(value_at(from, i));
    const bool is_normal = magnitude >> from.fraction_bits() > 1 && size <= largest;
    const bool is_spared =
        is_normal && spares_whole &&
        (size >= 0x1p52 || static_cast<double>(static_cast<Count>(size)) == size);
    const bool is_moved = is_normal && !is_spared && (mixed(random, seed) >> 8U) % one_in == 0;
    set_bits(to, from.bytes, i, is_moved ? bits - steps : bits);
  }
};

/// Raises `responses` to how far each output moved when the inputs were perturbed. `near` is from
/// an eighth of the perturbation. A move that is as large there is a jump, as when a sentinel is no
/// longer recognised, and does not count.
struct Respond {
  static constexpr const char* kernel = "launchfit_respond";
  static constexpr Count far_factor = 8;
  Elements far;
  const void* near;
  const void* unperturbed;
  Coarse* responses;

  void operator()(Count i) const {
    const double base = value_at(far.at(unperturbed), i);
    const double small = size_of(value_at(far.at(near), i) - base);
    const double large = size_of(value_at(far, i) - base);
    const bool is_smooth = large <= largest && 2 * small <= large;
    const double most = 2 * far_factor * small;
    const Coarse response = coarse_of(large < most ? large : most);
    if (is_smooth && response > responses[i]) responses[i] = response;
  }
};

/// Changes every so many elements slightly, if the kernel has written them. None gets its first
/// value back.
struct Disturb {
  static constexpr const char* kernel = "launchfit_disturb";
  static constexpr Count spacing = 61;
  Elements initial;
  void* output;

  void operator()(Count step) const {
    const Count bits = bits_at(initial.at(output), step * spacing);
    const Count first = bits_at(initial, step * spacing);
    if (bits != first)
      set_bits(output, initial.bytes, step * spacing, bits ^ ((bits ^ first) == 1 ? 2U : 1U));
  }
};

/// An array and a copy of its first values, in units that one thread reads at once.
struct Snapshot {
  struct alignas(16) Unit {
    Count low;
    Count high;
  };
  static constexpr Count units_per_line = 8;

  unsigned char* data;
  const unsigned char* initial;
  Count bytes;

  /// Otherwise it must be read byte by byte.
  [[nodiscard]] bool is_whole(Count unit) const {
    const Count addresses = reinterpret_cast<Count>(data) | reinterpret_cast<Count>(initial);
    return addresses % sizeof(Unit) == 0 && (unit + 1) * sizeof(Unit) <= bytes;
  }

  [[nodiscard]] Count end_of(Count unit) const {
    return (unit + 1) * sizeof(Unit) < bytes ? (unit + 1) * sizeof(Unit) : bytes;
  }

  /// It is not kept in L2, where it would displace what the kernel uses.
  [[nodiscard]] Unit initial_unit(Count unit) const {
#ifdef __CUDACC_RTC__
    const ulonglong2 words = __ldcs(reinterpret_cast<const ulonglong2*>(initial) + unit);
    return {words.x, words.y};
#else
    return item<Unit>(initial, unit);
#endif
  }
};

/// For each unit: sets the flag of its cache line if it has changed.
struct FindChanges {
  static constexpr const char* kernel = "launchfit_find_changes";
  Snapshot array;
  unsigned char* flags;

  void operator()(Count unit) const {
    bool has_changed = false;
    if (array.is_whole(unit)) {
      const auto now = item<Snapshot::Unit>(array.data, unit);
      const Snapshot::Unit then = array.initial_unit(unit);
      has_changed = now.low != then.low || now.high != then.high;
    } else {
      for (Count i = unit * sizeof(Snapshot::Unit); i < array.end_of(unit); ++i)
        has_changed = has_changed || array.data[i] != array.initial[i];
    }
    if (has_changed) flags[unit / Snapshot::units_per_line] = 1;
  }
};

/// For each unit of the lines that are listed: gives it its first value back.
struct Restore {
  static constexpr const char* kernel = "launchfit_restore";
  Snapshot array;
  const unsigned* lines;  ///< Null for all.

  [[nodiscard]] Count unit_at(Count listed) const {
    constexpr Count each = Snapshot::units_per_line;
    return lines == nullptr ? listed : lines[listed / each] * each + listed % each;
  }

  void operator()(Count listed) const {
    const Count unit = unit_at(listed);
    if (array.is_whole(unit)) {
      reinterpret_cast<Snapshot::Unit*>(array.data)[unit] = array.initial_unit(unit);
      return;
    }
    for (Count i = unit * sizeof(Snapshot::Unit); i < array.end_of(unit); ++i)
      array.data[i] = array.initial[i];
  }
};

/// Reads the restored units in four orders, so that several unrelated SMs read each.
struct Reread {
  static constexpr const char* kernel = "launchfit_reread";

  Restore restored;
  Count units;

  void operator()(Count listed) const {
    const Count shifted = listed < units / 2 ? listed + units / 2 : listed - units / 2;
    read(listed);
    read(units - 1 - listed);
    read(shifted);
    read(units - 1 - shifted);
  }

  void read(Count listed) const {
    const Count first = restored.unit_at(listed) * sizeof(Snapshot::Unit);
    if (first >= restored.array.bytes) return;
    [[maybe_unused]] const unsigned char byte =
        static_cast<const volatile unsigned char*>(restored.array.data)[first];
  }
};

#ifdef __CUDACC_RTC__

template <typename Work>
void apply(const Work& work, Count count) {
  for (Count i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    work(i);
}

extern "C" {
__global__ void launchfit_convert(Convert work, Count count) { apply(work, count); }
__global__ void launchfit_perturb(Perturb work, Count count) { apply(work, count); }
__global__ void launchfit_respond(Respond work, Count count) { apply(work, count); }
__global__ void launchfit_disturb(Disturb work, Count count) { apply(work, count); }
__global__ void launchfit_find_changes(FindChanges work, Count count) { apply(work, count); }
__global__ void launchfit_restore(Restore work, Count count) { apply(work, count); }
__global__ void launchfit_reread(Reread work, Count count) { apply(work, count); }
}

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
