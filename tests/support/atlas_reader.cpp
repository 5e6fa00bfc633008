#include "tests/support/atlas_reader.hpp"

#include <nlohmann/json.hpp>

namespace launchfit::test {

AtlasSizes read_as_atlas(const std::string& text) {
  using nlohmann::json;
  const auto items = [](const json& value) { return value.get_ref<const json::array_t&>(); };
  AtlasSizes sizes;
  for (const json& entry : items(json::parse(text))) {
    auto& kernels = sizes[{entry.at("device"), entry.at("name")}];
    kernels.clear();
    for (const json& kernel : items(entry.at("kernels"))) {
      std::vector<AtlasBand>& bands = kernels.emplace_back();
      for (const json& band : items(kernel)) {
        const auto get = [&](const char* key) {
          if (!band.at(key).is_number_integer()) throw std::runtime_error("not an integer");
          return band.at(key).get<int>();
        };
        bands.push_back({get("usage_start"), get("usage_end"), get("grid_x"), get("grid_y"),
                         get("grid_z"), get("block_x"), get("block_y"), get("block_z")});
      }
    }
  }
  return sizes;
}

}  // namespace launchfit::test
