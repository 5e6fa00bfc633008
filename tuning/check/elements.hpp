#ifndef LAUNCHFIT_ELEMENTS_HPP
#define LAUNCHFIT_ELEMENTS_HPP

// Reads and writes elements of any type, on the host and on the GPU. NVRTC has memcpy built in.

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

namespace launchfit::inspection {

using Count = unsigned long long;

inline constexpr double largest = 1.7976931348623157e308;

struct Elements {
  const void* data;
  int bytes;  ///< Of each.
  bool is_real;
  bool is_signed;
  int own_fraction_bits = 0;  ///< For bfloat16 and FP8.

  /// Of a real type.
  [[nodiscard]] int fraction_bits() const {
    if (own_fraction_bits != 0) return own_fraction_bits;
    if (bytes == 2) return 10;
    return bytes == 4 ? 23 : 52;
  }
  /// Others of the same type.
  [[nodiscard]] Elements at(const void* other) const {
    return {other, bytes, is_real, is_signed, own_fraction_bits};
  }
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

inline double size_of(double value) { return value < 0 ? -value : value; }

inline bool is_number(double value) { return size_of(value) >= 0; }

template <typename To, typename From>
To same_bits(From from) {
  To to{};
  memcpy(&to, &from, sizeof(to));
  return to;
}

inline double power_of_two(int exponent) {
  return same_bits<double>(static_cast<Count>(exponent + 1023) << 52U);
}

/// A real type of one or two bytes. As in CUDA, E4M3 has no infinity, and both FP8 types saturate.
struct NarrowFormat {
  explicit NarrowFormat(const Elements& type)
      : fraction(type.fraction_bits()),
        sign(Count{1} << (8 * type.bytes - 1)),
        bias(static_cast<int>((sign - 1) >> fraction) / 2),
        saturates(type.bytes == 1),
        most_finite(fraction == 3 ? sign - 2 : sign - (Count{1} << fraction) - 1) {}

  [[nodiscard]] double value_of(Count bits) const {
    const Count magnitude = bits & (sign - 1);
    const int exponent = magnitude >> fraction == 0 ? 1 : static_cast<int>(magnitude >> fraction);
    const Count steps = magnitude - (static_cast<Count>(exponent - 1) << fraction);
    double size = static_cast<double>(steps) * power_of_two(exponent - bias - fraction);
    if (magnitude > most_finite) {
      const bool is_infinite = fraction != 3 && magnitude == most_finite + 1;
      size = same_bits<double>(is_infinite ? 0x7ffULL << 52U : 0x7ff8ULL << 48U);
    }
    return (bits & sign) == 0 ? size : -size;
  }

  [[nodiscard]] Count bits_of(double value) const {
    if (!is_number(value)) return sign - 1;
    const auto whole = same_bits<Count>(value);
    const int own = static_cast<int>(whole >> 52U & 0x7ffU) - 1023;
    const int exponent = own < 1 - bias ? 1 - bias : own;
    Count magnitude = most_finite + 1;
    if (exponent <= bias + 1) {
      // Adding 2^52 rounds to a whole number, with ties to even.
      const double steps = size_of(value) * power_of_two(fraction - exponent) + 0x1p52 - 0x1p52;
      magnitude = (static_cast<Count>(exponent + bias - 1) << fraction) + static_cast<Count>(steps);
    }
    if (magnitude > most_finite) magnitude = saturates ? most_finite : most_finite + 1;
    return whole >> 63U == 0 ? magnitude : magnitude | sign;
  }

  int fraction;
  Count sign;
  int bias;
  bool saturates;
  Count most_finite;
};

inline Count bits_of_real(const Elements& type, double value) {
  if (type.bytes == 8) return same_bits<Count>(value);
  return type.bytes == 4 ? same_bits<unsigned>(static_cast<float>(value))
                         : NarrowFormat{type}.bits_of(value);
}

inline double value_at(const Elements& elements, Count i) {
  if (elements.is_real && elements.bytes == 4) return item<float>(elements.data, i);
  if (elements.is_real && elements.bytes == 8) return item<double>(elements.data, i);
  const Count bits = bits_at(elements, i);
  if (elements.is_real) return NarrowFormat{elements}.value_of(bits);
  if (!elements.is_signed) return static_cast<double>(bits);
  const int spare = 64 - 8 * elements.bytes;
  return static_cast<double>(static_cast<long long>(bits << spare) >> spare);
}

inline void set_bits(void* data, int bytes, Count i, Count bits) {
  switch (bytes) {
    case 1: static_cast<unsigned char*>(data)[i] = static_cast<unsigned char>(bits); break;
    case 2: static_cast<unsigned short*>(data)[i] = static_cast<unsigned short>(bits); break;
    case 4: static_cast<unsigned*>(data)[i] = static_cast<unsigned>(bits); break;
    default: static_cast<Count*>(data)[i] = bits;
  }
}

}  // namespace launchfit::inspection

#endif
