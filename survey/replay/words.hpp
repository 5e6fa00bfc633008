#pragma once

// Compares and disturbs memory whose types are unknown, in words of 4 bytes. NVRTC compiles this
// file too, so it includes nothing.

namespace launchfit::detail::inline survey::words {

using Word = unsigned;
using Count = unsigned long long;

/// What is changed in a launch's memory before it is replayed a second time. Work that leaves the
/// same values as were there, and spare threads that copy zeros onto zeros, then show.
enum class Disturbance {
  None,
  AllWords,
  ZeroRuns,  ///< For a kernel whose indices or counters cannot bear the former.
};

/// How the memory that a launch left differs from what was expected.
struct Difference {
  Count changed = 0;    ///< Words that the launch changed.
  Count differing = 0;  ///< Words that differ by more than rounding.
  Count stray = 0;      ///< Those of the latter that lie outside any allocation.
  Count rounded = 0;
  Count largest_rounding = 0;  ///< In units of the type's epsilon, like the tolerance.
  Count digest = 0;            ///< Of what the launch changed.
};

/// Arrays of `count` words, which is even.
struct Comparison {
  const Word* before;
  const Word* result;
  const Word* expected;
  Count count;
  double tolerance;
  /// The own sizes give the same bits in every run. A value that they change and the result leaves
  /// as it was is then lost work, however small the change.
  bool is_repeatable = false;
};

inline Count mixed(Count bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

/// What lies between allocations: a plain number as a `float` or a `double`, and no valid index.
inline Word padding_at(Count i) { return 0x3f800000U | static_cast<Word>(mixed(i + 1) >> 41U); }

/// Whether it is one half of what may be an aligned address. Those have 47 bits, or in a memory
/// pool a few more than 32.
inline bool is_in_address(const Word* words, Count i) {
  const Word low = words[i - i % 2];
  const Word high = words[i - i % 2 + 1];
  return low % 4 == 0 &&
         ((high >= 0x7000U && high < 0x8000U) || (high > 1 && high < 0x100U && low > 0xffffU));
}

/// The value of a `float`, or of a `double` that starts at an even word. It is 0 if the bits are
/// more likely an integer or an address.
inline double real_at(const Word* words, Count i, bool is_double) {
  if (!is_double) {
    if (is_in_address(words, i)) return 0;
    const Word exponent = (words[i] >> 23U) & 0xffU;
    return exponent < 127 - 64 || exponent > 127 + 64 ? 0 : __builtin_bit_cast(float, words[i]);
  }
  const Word exponent = (words[i + 1] >> 20U) & 0x7ffU;
  return exponent < 1023 - 200 || exponent > 1023 + 200
             ? 0
             : __builtin_bit_cast(double, static_cast<Count>(words[i + 1]) << 32U | words[i]);
}

inline double magnitude(double value) { return value < 0 ? -value : value; }

template <typename Number>
Number larger(Number a, Number b) {
  return a > b ? a : b;
}

/// A result and what was expected, as reals.
struct Pair {
  double gap;  ///< In units of epsilon at 1.
  double scale;

  Pair(const Comparison& work, Count i, bool is_double) {
    const double result = real_at(work.result, i, is_double);
    const double expected = real_at(work.expected, i, is_double);
    gap = magnitude(result - expected) * (is_double ? 0x1p52 : 0x1p23);
    scale = result == 0 || expected == 0 ? 0 : larger(magnitude(result), magnitude(expected));
    if (work.is_repeatable && result == real_at(work.before, i, is_double)) scale = 0;
  }

  [[nodiscard]] bool is_rounding(double tolerance) const {
    return gap > 0 && gap <= tolerance * scale;
  }
};

/// The error, if rounding can explain it, and else 0. A sum that nearly cancels has the error of
/// its terms, whose size shows in neighbours that are rounded too.
inline double rounding_at(const Comparison& work, Count i, bool is_double) {
  const Pair own{work, i, is_double};
  if (own.is_rounding(work.tolerance)) return own.gap / own.scale;
  if (own.scale == 0) return 0;
  const Count step = is_double ? 2 : 1;
  constexpr Count reach = 16;
  double scale = 0;
  for (Count j = i < reach ? 0 : i - reach; j <= i + reach && j < work.count; j += step) {
    if (const Pair other{work, j, is_double}; other.is_rounding(work.tolerance))
      scale = larger(scale, other.scale / 8);
  }
  return own.gap <= work.tolerance * scale && own.gap > 0 ? own.gap / scale : 0;
}

/// An integer may be followed by a `float`, or by padding, and the two then look like a `double`.
inline bool may_be_double(const Comparison& work, Count low) {
  const auto is_small = [](Word word) { return word + 0x1000000U < 0x2000000U; };
  return work.before[low + 1] != padding_at(low + 1) &&
         !(is_small(work.result[low]) && is_small(work.expected[low]));
}

inline void compare_word(const Comparison& work, Count i, Difference& sum) {
  if (work.result[i] != work.before[i]) {
    ++sum.changed;
    sum.digest += mixed(mixed(i) + work.result[i]);
  }
  if (work.result[i] == work.expected[i]) return;
  const bool is_padding = work.before[i] == padding_at(i);
  const Count low = i - i % 2;
  double rounding =
      is_padding || !may_be_double(work, low) ? 0 : rounding_at(work, low, /*is_double=*/true);
  if (!is_padding && rounding == 0) rounding = rounding_at(work, i, /*is_double=*/false);
  if (rounding == 0) {
    ++sum.differing;
    sum.stray += is_padding ? 1 : 0;
    return;
  }
  ++sum.rounded;
  const Count units = static_cast<Count>(rounding) + 1;
  sum.largest_rounding = larger(sum.largest_rounding, units);
}

/// Half of the words change: a real by about 1%, and an integer by 1. Addresses stay.
inline Word disturbed(const Word* words, Count count, Count i, Disturbance disturbance) {
  const Word word = words[i];
  if (disturbance == Disturbance::None || mixed(~i) % 2 == 0 || word == padding_at(i)) return word;
  if (disturbance == Disturbance::ZeroRuns) {
    constexpr Count reach = 8;
    const bool is_in_run =
        word == 0 && ((i >= reach && words[i - 1] == 0 && words[i - reach] == 0) ||
                      (i + reach < count && words[i + 1] == 0 && words[i + reach] == 0));
    return is_in_run ? 1 : word;
  }
  if (is_in_address(words, i)) return word;
  return word ^ (real_at(words, i, /*is_double=*/false) == 0 ? 1U : 0x10000U);
}

#ifdef __CUDACC__

#define LAUNCHFIT_FOR_EACH(i, count)                                        \
  for (Count i = Count{blockIdx.x} * blockDim.x + threadIdx.x; i < (count); \
       i += Count{gridDim.x} * blockDim.x)

extern "C" __global__ void launchfit_pad(Word* words, Count count) {
  LAUNCHFIT_FOR_EACH(i, count) words[i] = padding_at(i);
}

extern "C" __global__ void launchfit_disturb_words(Word* to, const Word* from, Count count,
                                                   Disturbance disturbance) {
  LAUNCHFIT_FOR_EACH(i, count) to[i] = disturbed(from, count, i, disturbance);
}

extern "C" __global__ void launchfit_compare_words(Comparison work, Difference* total) {
  Difference sum;
  LAUNCHFIT_FOR_EACH(i, work.count) compare_word(work, i, sum);
  if (sum.changed > 0) atomicAdd(&total->changed, sum.changed);
  if (sum.changed > 0) atomicAdd(&total->digest, sum.digest);
  if (sum.differing > 0) atomicAdd(&total->differing, sum.differing);
  if (sum.stray > 0) atomicAdd(&total->stray, sum.stray);
  if (sum.rounded > 0) atomicAdd(&total->rounded, sum.rounded);
  if (sum.rounded > 0) atomicMax(&total->largest_rounding, sum.largest_rounding);
}

/// A kernel that reads shared memory which it did not write must not find an earlier launch's
/// values.
extern "C" __global__ void launchfit_spoil_shared(Count count) {
  extern __shared__ volatile Word shared[];
  for (Count i = threadIdx.x; i < count; i += blockDim.x) shared[i] = padding_at(i);
}

#endif

}  // namespace launchfit::detail::inline survey::words
