#include "tuning/formats/digest.hpp"

#include <spdlog/fmt/fmt.h>
#include <zlib.h>

#include <fstream>

#include "support/text.hpp"

namespace launchfit::detail::inline tuning {

std::string digest_of(std::string_view bytes) {
  return fmt::format("{}{:08x}", stable_hash(bytes),
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string digest_of(std::span<const std::uint8_t> bytes) {
  return digest_of(std::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::string digest_of_file(const std::filesystem::path& file) {
  std::ifstream input{file, std::ios::binary};
  std::string digest;
  std::string piece(std::size_t{1} << 16U, '\0');
  while (input) {
    input.read(piece.data(), std::ssize(piece));
    digest = digest_of(digest.append(piece, 0, static_cast<std::size_t>(input.gcount())));
  }
  return digest;
}

}  // namespace launchfit::detail::inline tuning
