#include "tuning/problem/fills.hpp"

#include <spdlog/fmt/fmt.h>

#include <cstring>
#include <fstream>
#include <random>

#include "tuning/formats/array_file.hpp"
#include "tuning/formats/capture.hpp"

namespace launchfit::detail::inline tuning {
namespace {

StoredValues values_in(const Fill& fill, const Argument& argument) try {
  return locate_values(fill.file, argument.is_custom ? std::nullopt : std::optional{argument.type});
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", fill.place, error.what()));
}

/// The engine of libstdc++ that KTT seeds, after so many draws.
std::minstd_rand0 ktt_engine(std::uint64_t seed, std::uint64_t draws) {
  using Engine = std::minstd_rand0;
  std::uint64_t state = std::max<std::uint64_t>(seed % Engine::modulus, 1);
  for (std::uint64_t factor = Engine::multiplier; draws > 0; draws /= 2) {
    if (draws % 2 == 1) state = state * factor % Engine::modulus;
    factor = factor * factor % Engine::modulus;
  }
  return Engine{state};
}

/// `half`, bfloat16 or FP8.
template <typename Bits, int FractionBits>
struct NarrowReal {
  explicit NarrowReal(double value) : bits(static_cast<Bits>(format().bits_of(value))) {}
  explicit operator double() const { return format().value_of(bits); }

  static inspection::NarrowFormat format() {
    return inspection::NarrowFormat{{nullptr, sizeof(Bits), true, true, FractionBits}};
  }

  Bits bits;
};

template <typename Stored>
Stored stored_as(const Datum& value, const Fill& fill, std::size_t index) {
  if constexpr (std::is_integral_v<Stored>) {
    if (const auto whole = scalar_of(value).try_as<Stored>()) return *whole;
    throw InputError(
        fmt::format("{}: element {} is {}, which its type cannot hold; change one of them",
                    fill.place, index, describe(value)));
  } else {
    return static_cast<Stored>(real_of(value));
  }
}

template <typename Stored, typename Make>
void generate(std::span<std::byte> bytes, const Make& make) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(Stored); ++i) {
    const Stored value = make(i);
    std::memcpy(&bytes[i * sizeof(Stored)], &value, sizeof(Stored));
  }
}

struct Piece {
  const Fill& fill;
  const Bindings& bindings;
  std::size_t index_slot;
  std::size_t number;
  std::span<std::byte> bytes;
};

template <typename Stored>
void fill_as(const Piece& piece) {
  const auto& [fill, bindings, index_slot, number, bytes] = piece;
  const std::size_t first = number * fill_piece_bytes / sizeof(Stored);
  std::size_t index = first;
  const Bindings with_index = [&](std::size_t slot) {
    return slot == piece.index_slot ? Datum{static_cast<std::int64_t>(index)}
                                    : piece.bindings(slot);
  };
  const auto amount_at = [&](std::size_t i) {
    index = first + i;
    return stored_as<Stored>(piece.fill.amount ? piece.fill.amount->evaluate(with_index) : 1.0,
                             piece.fill, index);
  };
  const Stored amount = amount_at(0);
  std::seed_seq seeds{fill.seed, fill.seed >> 32U, std::uint64_t{number}};
  std::mt19937_64 random{seeds};

  if (fill.kind == Fill::Kind::Formula) {
    const bool is_constant =
        !fill.amount || std::ranges::count(fill.amount->names_used(), index_slot) == 0;
    generate<Stored>(bytes, [&](std::size_t i) { return is_constant ? amount : amount_at(i); });
  } else if constexpr (std::is_integral_v<Stored>) {
    if (fill.kind == Fill::Kind::Normal)
      throw OperationFault("normal values are real; use random for integers");
    using Wide = std::conditional_t<std::is_signed_v<Stored>, std::int64_t, std::uint64_t>;
    std::uniform_int_distribution<Wide> draw{std::min<Wide>(0, amount), std::max<Wide>(0, amount)};
    generate<Stored>(bytes, [&](std::size_t /*i*/) { return static_cast<Stored>(draw(random)); });
  } else if (fill.is_seeded_as_in_ktt) {
    std::minstd_rand0 engine = ktt_engine(fill.seed, first);
    std::uniform_real_distribution<float> draw{0, static_cast<float>(static_cast<double>(amount))};
    generate<Stored>(bytes, [&](std::size_t /*i*/) { return static_cast<Stored>(draw(engine)); });
  } else {
    std::normal_distribution normal;
    std::uniform_real_distribution uniform;
    const bool is_normal = fill.kind == Fill::Kind::Normal;
    const auto scale = static_cast<double>(amount);
    generate<Stored>(bytes, [&](std::size_t /*i*/) {
      return static_cast<Stored>(is_normal ? normal(random) : scale * uniform(random));
    });
  }
}

using FillAs = void (*)(const Piece&);

template <typename Signed>
FillAs integer_filler(const ElementType& type) {
  return type.kind == ElementType::Kind::Signed ? fill_as<Signed>
                                                : fill_as<std::make_unsigned_t<Signed>>;
}

FillAs filler_for(const ElementType& type) {
  const bool is_real = type.kind == ElementType::Kind::Real;
  switch (type.bytes) {
    case 1:
      if (!is_real) return integer_filler<std::int8_t>(type);
      return type.fraction_bits == 3 ? fill_as<NarrowReal<std::uint8_t, 3>>
                                     : fill_as<NarrowReal<std::uint8_t, 2>>;
    case 2:
      if (!is_real) return integer_filler<std::int16_t>(type);
      return type.fraction_bits == 0 ? fill_as<NarrowReal<std::uint16_t, 0>>
                                     : fill_as<NarrowReal<std::uint16_t, 7>>;
    case 4: return is_real ? fill_as<float> : integer_filler<std::int32_t>(type);
    default: return is_real ? fill_as<double> : integer_filler<std::int64_t>(type);
  }
}

}  // namespace

std::size_t bytes_of(const Argument& argument, const Instance& instance) {
  constexpr std::size_t most_bytes = std::size_t{1} << 40U;
  const std::size_t element = argument.type.bytes * argument.lanes;
  std::int64_t count = 1;
  if (argument.count) {
    count = argument.count->integer(instance.shared_bindings());
  } else if (argument.is_array() && argument.fill.kind == Fill::Kind::File) {
    count = static_cast<std::int64_t>(values_in(argument.fill, argument).bytes / element);
  }
  if (count < 1 || std::cmp_greater(count, most_bytes / element)) {
    throw InputError(
        fmt::format("{}: has {} elements; it must have at least one, and take at most 1 TiB",
                    argument.place, count));
  }
  const std::size_t bytes = static_cast<std::size_t>(count) * element;
  const auto check_file = [&](const Fill& fill, std::size_t wanted, const std::string& what_takes) {
    if (fill.kind == Fill::Kind::Captured && wanted > fill.captured.bytes) {
      throw InputError(
          fmt::format("{}: the capture has {} bytes of it, and {} {}; make its size smaller",
                      fill.place, fill.captured.bytes, what_takes, wanted));
    }
    if (fill.kind != Fill::Kind::File) return;
    if (const StoredValues stored = values_in(fill, argument); stored.bytes != wanted) {
      throw InputError(fmt::format("{}: {} {}, and {} {}; make them agree", fill.place,
                                   fill.file.string(), stored.description, what_takes, wanted));
    }
  };
  const std::string elements_take = fmt::format("{} elements of {} bytes take", count, element);
  check_file(argument.fill, bytes, elements_take);
  if (argument.reference && argument.is_summed) {
    check_file(*argument.reference, argument.type.bytes,
               "with \"compare: sum\" the reference is one number, which takes");
  } else if (argument.reference) {
    check_file(*argument.reference, bytes, elements_take);
  }
  return bytes;
}

void fill_piece(const Problem& problem, const Argument& argument, const Fill& fill,
                const Bindings& bindings, std::size_t piece, std::span<std::byte> bytes) {
  if (fill.kind == Fill::Kind::Poison) {
    std::ranges::fill(bytes, std::byte{0xff});
  } else if (fill.kind == Fill::Kind::Captured) {
    const CapturedValues& values = fill.captured;
    if (argument.is_array()) {
      read_pieces(values.folder, values.pieces, values.offset + piece * fill_piece_bytes, bytes);
    } else {
      std::memcpy(bytes.data(), values.passed.data(), bytes.size());
    }
  } else if (fill.kind == Fill::Kind::File) {
    std::ifstream file{fill.file, std::ios::binary};
    file.seekg(
        static_cast<std::streamoff>(values_in(fill, argument).offset + piece * fill_piece_bytes));
    if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      throw InputError(fmt::format("{}: {} cannot be read; check its permissions", fill.place,
                                   fill.file.string()));
  } else {
    try {
      filler_for(argument.type)({fill, bindings, problem.names().size(), piece, bytes});
    } catch (const OperationFault& fault) {
      throw InputError(fmt::format("{}: {}", fill.place, fault.what()));
    }
  }
}

}  // namespace launchfit::detail::inline tuning
