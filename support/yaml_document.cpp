#include "support/yaml_document.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include <launchfit/errors.hpp>

namespace launchfit::detail::inline support {

std::string line_of(const std::filesystem::path& file, const YAML::Mark& mark) {
  return fmt::format("{}:{}", file.string(), mark.line + 1);
}

YAML::Node only_document(std::string text, const std::filesystem::path& file) {
  // YAML ends a line at a lone CR too. The parser does not, and would read on in a comment.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("{}:{}: not valid YAML ({}); correct it there",
                                 line_of(file, error.mark), error.mark.column + 1, error.msg));
  }
  const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto first = std::ranges::find_if(documents, has_content);
  if (first == documents.end()) return {};
  const auto second = std::find_if(first + 1, documents.end(), has_content);
  if (second != documents.end()) {
    throw InputError(line_of(file, second->Mark()) + ": a second YAML document; remove its ---");
  }
  return *first;
}

}  // namespace launchfit::detail::inline support
