#include "tests/support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "support/files.hpp"
#include "support/text.hpp"

namespace launchfit::test {

fs::path project_file(const std::string& name) { return fs::path{LAUNCHFIT_SOURCE_DIR} / name; }
fs::path data_file(const std::string& name) { return project_file("tests/data") / name; }
std::string contents(const fs::path& file) { return detail::read_file(file, 256); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "launchfit-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::permissions(path_, fs::perms::owner_all, ignored);
  fs::remove_all(path_, ignored);
}

fs::path Folder::write(const fs::path& name, const std::string& text) {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream{path_ / name, std::ios::binary} << text;
  return path_ / name;
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  for (const auto& item : fs::directory_iterator{path_}) names.push_back(item.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace launchfit::test
