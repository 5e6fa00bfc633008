#include "service/src/declarations.hpp"

#include <spdlog/fmt/fmt.h>

#include <cstdlib>
#include <set>
#include <sstream>

#include "support/files.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

constexpr const char* declaration_extension = ".declared";

Declaration parse_declaration(const std::string& text) {
  Declaration declaration;
  KernelLimits& limits = declaration.limits;
  bool has_thread_per_item = false;
  bool has_powers_of_two = false;
  std::istringstream lines{text};
  lines >> limits.block_multiple >> limits.max_block >> limits.shared_bytes_per_thread >>
      has_thread_per_item >> limits.dimensions >> limits.cooperative >> limits.max_grid >>
      has_powers_of_two >> std::ws;
  std::getline(lines, declaration.name);
  std::getline(lines, declaration.symbol);
  limits.coverage = has_thread_per_item ? Coverage::ThreadPerItem : Coverage::GridStride;
  limits.power_of_two_blocks = has_powers_of_two;
  return declaration;
}

}  // namespace

std::filesystem::path survey_folder() {
  const char* const folder = ::secure_getenv(survey_folder_variable);
  return folder == nullptr ? "" : folder;
}

void declare_to_survey(const Declaration& declaration) {
  const auto& [symbol, name, limits] = declaration;
  replace_file(
      survey_folder() / (unique_tag() + declaration_extension),
      fmt::format("{} {} {} {:d} {} {:d} {} {:d}\n{}\n{}\n", limits.block_multiple,
                  limits.max_block, limits.shared_bytes_per_thread,
                  limits.coverage == Coverage::ThreadPerItem, limits.dimensions, limits.cooperative,
                  limits.max_grid, limits.power_of_two_blocks.value_or(false),
                  with_replaced(name, "\n", " "), symbol));
}

std::vector<Declaration> read_declarations(const std::filesystem::path& folder) {
  std::set<std::string> texts;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().extension() == declaration_extension) texts.insert(read_file(entry, 1));
  }
  std::vector<Declaration> declarations;
  declarations.reserve(texts.size());
  for (const std::string& text : texts) declarations.push_back(parse_declaration(text));
  return declarations;
}

}  // namespace launchfit::detail::inline service
