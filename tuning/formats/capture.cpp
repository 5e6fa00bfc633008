#include "tuning/formats/capture.hpp"

#include <spdlog/fmt/fmt.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include <launchfit/errors.hpp>
#include "support/files.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr int capture_format = 1;
constexpr const char* capture_remedy = "make it again with `launchfit survey --keep FOLDER`";

CapturedRegion parse_region(const nlohmann::json& stored) {
  CapturedRegion region{stored.at("variable"), stored.at("address"), stored.at("bytes"),
                        stored.at("before"), stored.at("after")};
  const std::size_t count = (region.bytes + capture_piece_bytes - 1) / capture_piece_bytes;
  if (region.before.size() != count || region.after.size() != count)
    throw std::length_error("a region lacks some of its pieces");
  return region;
}

CapturedLaunch parse_capture(const nlohmann::json& stored) {
  const auto grid = stored.at("grid").get<std::array<int, 3>>();
  const auto block = stored.at("block").get<std::array<int, 3>>();
  CapturedLaunch launch{
      stored.at("symbol"),
      stored.at("code"),
      stored.at("gpu"),
      {{grid[0], grid[1], grid[2], block[0], block[1], block[2]}, stored.at("shared_bytes")},
      stored.at("cooperative"),
      stored.at("had_textures"),
      stored.at("parameters")};
  for (const nlohmann::json& region : stored.at("regions"))
    launch.regions.push_back(parse_region(region));
  return launch;
}

}  // namespace

std::string format_capture(const CapturedLaunch& launch) {
  nlohmann::json regions = nlohmann::json::array();
  for (const auto& [variable, address, bytes, before, after] : launch.regions) {
    regions.push_back({{"variable", variable},
                       {"address", address},
                       {"bytes", bytes},
                       {"before", before},
                       {"after", after}});
  }
  const Launch& sizes = launch.sizes;
  return nlohmann::json{{"launchfit_capture", capture_format},
                        {"symbol", launch.symbol},
                        {"code", launch.code},
                        {"gpu", launch.gpu},
                        {"grid", {sizes.grid_x, sizes.grid_y, sizes.grid_z}},
                        {"block", {sizes.block_x, sizes.block_y, sizes.block_z}},
                        {"shared_bytes", sizes.shared_bytes},
                        {"cooperative", launch.is_cooperative},
                        {"had_textures", launch.had_textures},
                        {"parameters", launch.parameters},
                        {"regions", regions}}
      .dump();
}

CapturedLaunch read_capture(const std::filesystem::path& file) {
  constexpr std::size_t most_mebibytes = 64;
  const std::string text = read_file(file, most_mebibytes);
  try {
    const auto stored = nlohmann::json::parse(text);
    if (stored.at("launchfit_capture") != capture_format)
      throw std::domain_error("it is of a later format");
    CapturedLaunch launch = parse_capture(stored);
    launch.pieces = file.parent_path() / capture_pieces_folder;
    return launch;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: cannot be read as a capture ({}); {}", file.string(),
                                 error.what(), capture_remedy));
  }
}

void read_pieces(const std::filesystem::path& folder, std::span<const std::string> names,
                 std::size_t offset, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const std::filesystem::path piece = folder / names[offset / capture_piece_bytes];
    const std::size_t start = offset % capture_piece_bytes;
    const std::size_t count = std::min(bytes.size(), capture_piece_bytes - start);
    std::ifstream file{piece, std::ios::binary};
    file.seekg(static_cast<std::streamoff>(start));
    if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(count))) {
      throw InputError(
          fmt::format("{}: is missing or cut short; copy the capture's whole folder, or {}",
                      piece.string(), capture_remedy));
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace launchfit::detail::inline tuning
