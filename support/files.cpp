#include "support/files.hpp"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <tuple>
#include <vector>

#include <launchfit/errors.hpp>

namespace launchfit::detail::inline support {
namespace {

namespace fs = std::filesystem;

constexpr mode_t everyone_may_write = 0666;

void require(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

void copy_ownership(const fs::path& file, const Descriptor& replacement) {
  struct stat old {};
  if (::stat(file.c_str(), &old) != 0) return;
  // Only root may give a file away, but any member of its group may keep that.
  if (::fchown(replacement.get(), old.st_uid, old.st_gid) != 0) {
    std::ignore = ::fchown(replacement.get(), static_cast<uid_t>(-1), old.st_gid);
  }
  require(::fchmod(replacement.get(), old.st_mode & ALLPERMS) == 0, "keeping its permissions");
}

void sync(const Descriptor& file) {
  require(file.get() >= 0 && ::fsync(file.get()) == 0, "writing");
}

struct CloseFile {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

}  // namespace

void check_file_size(const std::filesystem::path& file, std::uintmax_t bytes,
                     std::size_t max_mebibytes) {
  if (bytes <= max_mebibytes << 20U) return;
  throw InputError(fmt::format("{}: is over the limit of {} MiB; split it or name another file",
                               file.string(), max_mebibytes));
}

std::string read_file(const std::filesystem::path& file, std::size_t max_mebibytes) {
  const auto unreadable = [&] {
    const std::string cause = std::generic_category().message(errno);
    return InputError(fmt::format("{}: cannot be read ({}); check the path and its permissions",
                                  file.string(), cause));
  };
  const std::unique_ptr<std::FILE, CloseFile> stream{std::fopen(file.c_str(), "rbe")};
  if (!stream) throw unreadable();

  std::string bytes;
  std::error_code not_regular;
  if (const auto size = std::filesystem::file_size(file, not_regular); !not_regular) {
    check_file_size(file, size, max_mebibytes);
    bytes.reserve(size);
  }
  std::vector<char> chunk(std::size_t{1} << 16U);
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
    check_file_size(file, bytes.size() + count, max_mebibytes);
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(stream.get()) != 0) throw unreadable();
  return bytes;
}

void write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(file.get(), bytes.data(), bytes.size()));
    require(written >= 0, "writing");
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void Descriptor::reset(int number) {
  if (number_ >= 0) ::close(number_);
  number_ = number;
}

fs::path link_target(fs::path file) {
  constexpr int max_links = 40;
  for (int links = 0; fs::is_symlink(file); ++links) {
    if (links == max_links) throw std::system_error(ELOOP, std::generic_category());
    file = file.parent_path() / fs::read_symlink(file);
  }
  return file;
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return static_cast<const char*>(system.nodename);
}

std::string unique_tag() {
  return fmt::format("{}-{}-{:08x}", host_name(), ::getpid(), std::random_device{}());
}

fs::path scratch_name(const fs::path& file) {
  return fs::absolute(file).parent_path() / fmt::format(".launchfit-{}.tmp", unique_tag());
}

void replace_file(const fs::path& file, std::string_view bytes, const fs::path& draft) {
  replace_file(
      file, Durability::SurvivesPowerCut,
      [&](const Descriptor& output) { write_all(output, bytes); }, draft);
}

void replace_file(const fs::path& file, Durability durability, std::string_view bytes) {
  replace_file(file, durability, [&](const Descriptor& output) { write_all(output, bytes); });
}

void replace_file(const fs::path& file, Durability durability,
                  const std::function<void(const Descriptor&)>& fill, fs::path draft) {
  const bool syncs = durability == Durability::SurvivesPowerCut;
  if (draft.empty()) draft = scratch_name(file);
  const Descriptor output{
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, everyone_may_write)};
  require(output.get() >= 0, "creating a file in its folder");
  try {
    copy_ownership(file, output);
    fill(output);
    if (syncs) sync(output);
    require(::rename(draft.c_str(), file.c_str()) == 0, "replacing it");
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  if (!syncs) return;
  // Makes the rename survive a power cut, on file systems that can sync a folder.
  const Descriptor listing{
      ::open(fs::absolute(file).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (listing.get() >= 0) ::fsync(listing.get());
}

ScratchFolder::ScratchFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  path_ = std::filesystem::absolute(chosen == nullptr || *chosen == '\0' ? "/tmp" : chosen) /
          ("launchfit-" + unique_tag());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& name,
                                           std::string_view bytes) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
  replace_file(file, Durability::Disposable, bytes);
  return file;
}

}  // namespace launchfit::detail::inline support
