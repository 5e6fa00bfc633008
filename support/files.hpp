#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

// Files that other processes, on other hosts too, read and write. A failure to write throws
// std::system_error.

namespace launchfit::detail::inline support {

/// Throws InputError if a file of `bytes` is over the limit.
void check_file_size(const std::filesystem::path& file, std::uintmax_t bytes,
                     std::size_t max_mebibytes);

/// The bytes of a file or pipe. Throws InputError if it is unreadable or over `max_mebibytes`.
std::string read_file(const std::filesystem::path& file, std::size_t max_mebibytes);

/// Closes a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(-1); }

  [[nodiscard]] int get() const { return number_; }
  void reset(int number);

 private:
  int number_;
};

/// Where a chain of symbolic links ends, whether or not a file is there yet.
std::filesystem::path link_target(std::filesystem::path file);

std::string host_name();

/// Host, process and a random part: a piece of a file name that no other writer will choose.
std::string unique_tag();

/// A hidden name in the folder of `file` that nothing has.
std::filesystem::path scratch_name(const std::filesystem::path& file);

/// A new name in the system's temporary folder. Whatever is there is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// It need not exist yet.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Makes the folders that lead to `name` within it, and writes that file.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the caller may know the path already.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

/// Readers see the old bytes or the new, never a mix. An existing file's mode and owner are kept.
/// They are first written to `draft`, which is a `scratch_name` if it is left empty.
void replace_file(const std::filesystem::path& file, std::string_view bytes,
                  const std::filesystem::path& draft = {});

enum class Durability { SurvivesPowerCut, Disposable };

void replace_file(const std::filesystem::path& file, Durability durability, std::string_view bytes);

/// The same, with bytes that `fill` writes piece by piece.
void replace_file(const std::filesystem::path& file, Durability durability,
                  const std::function<void(const Descriptor&)>& fill,
                  std::filesystem::path draft = {});

void write_all(const Descriptor& file, std::string_view bytes);

}  // namespace launchfit::detail::inline support
