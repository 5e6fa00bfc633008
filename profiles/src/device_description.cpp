#include "profiles/src/device_description.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "embedded/a100_description.hpp"
#include "embedded/h100_description.hpp"
#include "embedded/v100_description.hpp"
#include "profiles/src/json_input.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

using nlohmann::json;

/// The bounds keep the arithmetic on a hand-written description from overflowing.
struct IntegerKey {
  const char* name;
  int DeviceDescription::*member;
  int least;
  int most;
};

constexpr int mebi = 1 << 20;
constexpr auto integer_keys = std::to_array<IntegerKey>({
    {"major", &DeviceDescription::major, 3, 99},
    {"minor", &DeviceDescription::minor, 0, 9},
    {"multiProcessorCount", &DeviceDescription::sm_count, 1, 65536},
    {"warpSize", &DeviceDescription::warp_size, 32, 32},
    {"maxThreadsPerBlock", &DeviceDescription::max_threads_per_block, 32, 1024},
    {"maxThreadsPerMultiProcessor", &DeviceDescription::max_threads_per_sm, 32, 16384},
    {"maxBlocksPerMultiProcessor", &DeviceDescription::max_blocks_per_sm, 1, 1024},
    {"regsPerBlock", &DeviceDescription::registers_per_block, 1, mebi},
    {"regsPerMultiprocessor", &DeviceDescription::registers_per_sm, 1, mebi},
    {"sharedMemPerBlock", &DeviceDescription::shared_bytes_per_block, 1, 16 * mebi},
    {"sharedMemPerBlockOptin", &DeviceDescription::shared_bytes_per_block_opt_in, 1, 16 * mebi},
    {"sharedMemPerMultiprocessor", &DeviceDescription::shared_bytes_per_sm, 1, 16 * mebi},
    {"reservedSharedMemPerBlock", &DeviceDescription::reserved_shared_bytes_per_block, 0, mebi},
    {"l2CacheSize", &DeviceDescription::l2_bytes, 0, 2047 * mebi},
    {"memoryBusWidth", &DeviceDescription::memory_bus_bits, 0, mebi},
    {"cooperativeLaunch", &DeviceDescription::cooperative_launch, 0, 1},
    {"clusterLaunch", &DeviceDescription::cluster_launch, 0, 1},
});

std::array<int, 3> read_extents(JsonFields& fields, std::string_view key) {
  const json list = fields.array(key);
  std::array<int, 3> extents{};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (list.size() == extents.size()) extents[axis] = fields.to_integer(key, list[axis]);
    if (extents[axis] < 1) fields.refuse(fmt::format("\"{}\" must hold three sizes above 0", key));
  }
  return extents;
}

DeviceDescription read_fields(JsonFields fields) {
  DeviceDescription device;
  device.name = trimmed(fields.text("name"));
  for (const auto& [name, member, least, most] : integer_keys) {
    device.*member = fields.integer(name);
    if (device.*member < least || device.*member > most) {
      fields.refuse(fmt::format("\"{}\" must be from {} to {}, but is {}", name, least, most,
                                device.*member));
    }
  }
  const double memory_bytes = fields.optional_number("totalGlobalMem").value_or(0);
  if (memory_bytes < 0 || memory_bytes > 1e18) fields.refuse("\"totalGlobalMem\" must be in bytes");
  device.memory_bytes = static_cast<std::uint64_t>(memory_bytes);
  device.max_block = read_extents(fields, "maxThreadsDim");
  device.max_grid = read_extents(fields, "maxGridSize");
  // Any other value is somebody's own note, as it was before this key had a meaning.
  device.is_recorded = fields.take("source") != "specification";
  return device;
}

}  // namespace

DeviceKey DeviceDescription::key() const {
  return {name, fmt::format("{}.{}", major, minor), sm_count};
}

DeviceDescription parse_device_description(std::string text, const std::string& file) {
  std::vector<DeviceDescription> devices;
  for_each_json_entry(std::move(text), file, [&](json& object) {
    devices.push_back(read_fields({object, [&] { return file; }}));
  });
  if (devices.size() != 1) {
    throw InputError(file + ": must describe one device, as `launchfit device --json` does");
  }
  return devices.front();
}

DeviceDescription read_device_description(const std::filesystem::path& file) {
  return parse_device_description(read_file(file, 1), file.string());
}

std::string format_device_description(const DeviceDescription& device) {
  json object{{"name", device.name},
              {"source", device.is_recorded ? "recorded" : "specification"},
              {"totalGlobalMem", device.memory_bytes},
              {"maxThreadsDim", device.max_block},
              {"maxGridSize", device.max_grid}};
  for (const IntegerKey& key : integer_keys) object[key.name] = device.*key.member;
  return object.dump(2) + "\n";
}

DeviceDescription described_h100() {
  return parse_device_description(embedded::h100_description, "the bundled H100 description");
}

std::map<std::string, DeviceDescription> bundled_descriptions() {
  return {{"v100", parse_device_description(embedded::v100_description, "the bundled V100")},
          {"a100", parse_device_description(embedded::a100_description, "the bundled A100")},
          {"h100", described_h100()}};
}

}  // namespace launchfit::detail::inline profiles
