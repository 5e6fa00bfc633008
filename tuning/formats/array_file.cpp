#include "tuning/formats/array_file.hpp"

#include <spdlog/fmt/fmt.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include <launchfit/errors.hpp>
#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t longest_npy_header = 1 << 16;

struct NpyHeader {
  std::string type;  ///< As `<f4`; empty for records.
  bool is_column_major = false;
  std::vector<std::uint64_t> shape;
  std::size_t bytes = 0;
};

/// The header is a Python dictionary, which is YAML once its tuples are lists.
std::optional<NpyHeader> parse_npy_header(std::string_view start) try {
  constexpr std::size_t length_at = npy_magic.size() + 2;
  const std::size_t length_bytes = start.size() > length_at && start[npy_magic.size()] == 1 ? 2 : 4;
  if (start.size() < length_at + length_bytes) return std::nullopt;
  std::uint32_t length = 0;
  std::memcpy(&length, &start[length_at], length_bytes);
  std::string text{start.substr(length_at + length_bytes, length)};
  if (text.size() < length) return std::nullopt;
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  const YAML::Node fields = YAML::Load(text);
  return NpyHeader{fields["descr"].IsSequence() ? "" : fields["descr"].as<std::string>(),
                   fields["fortran_order"].as<bool>(),
                   fields["shape"].as<std::vector<std::uint64_t>>(),
                   length_at + length_bytes + length};
} catch (const YAML::Exception&) {
  return std::nullopt;
}

/// Flags count as bytes, and complex numbers as pairs.
bool is_npy_type(std::string_view stored, const ElementType& type) {
  const bool is_real = type.kind == ElementType::Kind::Real;
  const char integer = type.kind == ElementType::Kind::Signed ? 'i' : 'u';
  const std::string_view code = stored.substr(std::min<std::size_t>(stored.size(), 1));
  // NumPy has no type for these, so their bits are saved.
  if (type.fraction_bits != 0)
    return code == fmt::format("V{}", type.bytes) || code == fmt::format("u{}", type.bytes);
  return code == fmt::format("{}{}", is_real ? 'f' : integer, type.bytes) ||
         (is_real ? code == fmt::format("c{}", 2 * type.bytes) : type.bytes == 1 && code == "b1");
}

/// How to get an array of that type.
std::string numpy_call(const ElementType& type) {
  if (type.fraction_bits != 0) return fmt::format("view(numpy.uint{}) of its bits", 8 * type.bytes);
  const char* const integer = type.kind == ElementType::Kind::Signed ? "int" : "uint";
  return fmt::format("astype(numpy.{}{})", type.kind == ElementType::Kind::Real ? "float" : integer,
                     8 * type.bytes);
}

/// Why the values must not be used, if that is so.
std::optional<std::string> npy_fault(const NpyHeader& header, std::size_t bytes,
                                     const std::optional<ElementType>& type) {
  if (header.type.starts_with('>') || header.type == "|O" ||
      (type && !is_npy_type(header.type, *type))) {
    return fmt::format(
        "holds {}; save it with {}",
        header.type.empty() ? "records" : "the type " + in_quotes(header.type),
        type ? fmt::format("{}, or change the type that it is read as", numpy_call(*type))
             : "a plain little-endian type");
  }
  if (header.is_column_major &&
      std::ranges::count_if(header.shape, [](auto extent) { return extent > 1; }) > 1)
    return "is in Fortran order; save ravel(order='F') to keep that order, or ravel() for C's";
  // The size of a record is left to the check of the whole size.
  std::uint64_t needed = header.type.size() > 2 ? std::strtoull(&header.type[2], nullptr, 10) : 0;
  for (const std::uint64_t extent : header.shape) needed *= extent;
  if (header.type.empty() || needed == bytes) return std::nullopt;
  return fmt::format("has {} bytes of values, and its shape needs {}; save it again", bytes,
                     needed);
}

}  // namespace

StoredValues locate_values(const std::filesystem::path& file,
                           const std::optional<ElementType>& type) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", file.string(), cause));
  };
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error)
    throw refusal(
        fmt::format("cannot be read ({}); create it, or correct the path", error.message()));
  std::string start(std::min<std::size_t>(size, longest_npy_header), '\0');
  std::ifstream{file, std::ios::binary}.read(start.data(), std::ssize(start));
  if (start.starts_with("PK\3\4") && folded(file.extension().string()) == ".npz")
    throw refusal("is an archive of NumPy arrays; save the one array with numpy.save");
  if (!start.starts_with(npy_magic)) return {0, size, fmt::format("has {} bytes", size)};

  const std::optional<NpyHeader> header = parse_npy_header(start);
  if (!header)
    throw refusal("has a NumPy header that cannot be read; save it again with numpy.save");
  const std::size_t bytes = size - header->bytes;
  if (const auto fault = npy_fault(*header, bytes, type)) throw refusal(*fault);
  return {
      header->bytes, bytes,
      fmt::format("has the shape ({}), which is {} bytes", fmt::join(header->shape, ", "), bytes)};
}

std::string npy_header_for(const ElementType& type, std::size_t count) {
  constexpr std::size_t bytes = 128;
  const char integer = type.kind == ElementType::Kind::Signed ? 'i' : 'u';
  std::string header =
      fmt::format("{}{:c}{:c}{:c}{:c}{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}",
                  npy_magic, 1, 0, bytes - npy_magic.size() - 4, 0,
                  type.kind == ElementType::Kind::Real ? 'f' : integer, type.bytes, count);
  header.resize(bytes - 1, ' ');
  return header + "\n";
}

}  // namespace launchfit::detail::inline tuning
