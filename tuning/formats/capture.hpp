#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <launchfit/launch_configuration.hpp>

// One launch of another program, as `launchfit survey` captured it. Its code and memory are pieces
// in a folder beside its file. Pieces are named by their content, so captures share them.

namespace launchfit::detail::inline tuning {

inline constexpr std::size_t capture_piece_bytes = std::size_t{1} << 22U;
inline constexpr const char* capture_pieces_folder = "pieces";

/// An allocation, or a variable of the kernel's module.
struct CapturedRegion {
  std::string variable{};  ///< Its symbol; empty for an allocation.
  std::uint64_t address = 0;
  std::size_t bytes = 0;
  std::vector<std::string> before{};  ///< The names of its pieces.
  std::vector<std::string> after{};
};

struct CapturedLaunch {
  std::string symbol{};
  std::string code{};  ///< The piece that holds its module's cubin.
  std::string gpu{};   ///< The UUID.
  Launch sizes{};
  bool is_cooperative = false;
  bool had_textures = false;  ///< The program had some, which a struct may refer to.
  std::vector<std::vector<std::uint8_t>> parameters{};
  std::vector<CapturedRegion> regions{};  ///< All that the parameters and variables lead to.
  std::filesystem::path pieces{};         ///< That folder. It is not stored.
};

std::string format_capture(const CapturedLaunch& launch);

/// Throws InputError.
CapturedLaunch read_capture(const std::filesystem::path& file);

/// Fills `bytes` from `offset` in the memory that `names` make up. Throws InputError.
void read_pieces(const std::filesystem::path& folder, std::span<const std::string> names,
                 std::size_t offset, std::span<std::byte> bytes);

}  // namespace launchfit::detail::inline tuning
