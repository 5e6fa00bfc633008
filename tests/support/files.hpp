#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace launchfit::test {

namespace fs = std::filesystem;

/// A file in tests/data.
fs::path data_file(const std::string& name);

/// A file in the project, by its path from the root.
fs::path project_file(const std::string& name);

std::string contents(const fs::path& file);

/// `text` with the first `from` turned into `to`. Throws if there is none.
std::string replaced(std::string text, const std::string& from, const std::string& to);

/// A new, empty folder that is removed at the end.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

  fs::path write(const fs::path& name, const std::string& text);

  /// Sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  fs::path path_;
};

}  // namespace launchfit::test
