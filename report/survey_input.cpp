#include <spdlog/fmt/fmt.h>
#include <nlohmann/json.hpp>

#include "report/contents.hpp"
#include "survey/result.hpp"

namespace launchfit::detail::inline report {
namespace {

std::string stored_sizes_text(const nlohmann::json& sizes) {
  if (sizes.is_null()) return "";
  const auto grid = sizes.at("grid").get<std::array<int, 3>>();
  const auto block = sizes.at("block").get<std::array<int, 3>>();
  return sizes_text({grid[0], grid[1], grid[2], block[0], block[1], block[2]});
}

}  // namespace

SurveySummary parse_survey(const std::string& text, const std::filesystem::path& file) try {
  const auto stored = nlohmann::json::parse(text);
  SurveySummary summary{file.filename(), stored.at("gain")};
  for (const nlohmann::json& kernel : stored.at("kernels")) {
    const std::string name = kernel.at("name");
    summary.kernels.push_back({name, short_name(name), kernel.at("verdict"), kernel.at("reason"),
                               stored_sizes_text(kernel.at("own")),
                               stored_sizes_text(kernel.at("best")), kernel.at("share"),
                               kernel.at("gain")});
  }
  return summary;
} catch (const nlohmann::json::exception& error) {
  throw InputError(
      fmt::format("{}: cannot be read as a survey ({}); run `launchfit survey -o` again",
                  file.string(), error.what()));
}

}  // namespace launchfit::detail::inline report
