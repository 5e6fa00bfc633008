#include "profiles/src/shared_file.hpp"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <thread>
#include <tuple>

namespace launchfit::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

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

}  // namespace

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

FileLock::FileLock(const fs::path& file, std::chrono::milliseconds patience)
    : path_(file.string() + ".lock") {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Random pauses keep workers that finish together from retrying together.
  std::minstd_rand random{std::random_device{}()};
  for (auto longest_pause = 1000us; !try_lock();
       longest_pause = std::min(longest_pause * 2, 50'000us)) {
    if (std::chrono::steady_clock::now() >= deadline) {
      throw std::system_error(std::make_error_code(std::errc::timed_out),
                              "waiting for " + path_.string());
    }
    std::this_thread::sleep_for(longest_pause * std::uniform_real_distribution{0.2, 1.0}(random));
  }
}

FileLock::~FileLock() {
  ::unlink(path_.c_str());
  // Closing is not enough if a child forked meanwhile shares the descriptor.
  ::flock(descriptor_.get(), LOCK_UN);
}

bool FileLock::try_lock() {
  descriptor_.reset(
      ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, everyone_may_write));
  if (descriptor_.get() < 0) {
    require(errno == ESTALE, "creating the lock file");
    return false;
  }
  // A killed worker leaves the file behind, and the next may be another user's.
  ::fchmod(descriptor_.get(), everyone_may_write);
  if (::flock(descriptor_.get(), LOCK_EX | LOCK_NB) != 0) {
    require(errno == EWOULDBLOCK || errno == EINTR || errno == ESTALE, "locking");
    return false;
  }
  // The last holder may have removed the file between our opening and our locking it.
  struct stat locked {};
  struct stat named {};
  return ::fstat(descriptor_.get(), &locked) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         locked.st_dev == named.st_dev && locked.st_ino == named.st_ino;
}

fs::path link_target(fs::path file) {
  constexpr int max_links = 40;
  for (int links = 0; fs::is_symlink(file); ++links) {
    if (links == max_links) throw std::system_error(ELOOP, std::generic_category());
    file = file.parent_path() / fs::read_symlink(file);
  }
  return file;
}

std::string unique_tag() {
  utsname system{};
  ::uname(&system);
  return fmt::format("{}-{}-{:08x}", static_cast<const char*>(system.nodename), ::getpid(),
                     std::random_device{}());
}

void replace_file(const fs::path& file, std::string_view bytes) {
  replace_file(file, Durability::SurvivesPowerCut,
               [&](const Descriptor& output) { write_all(output, bytes); });
}

void replace_file(const fs::path& file, Durability durability,
                  const std::function<void(const Descriptor&)>& fill) {
  const bool syncs = durability == Durability::SurvivesPowerCut;
  const fs::path folder = fs::absolute(file).parent_path();
  const fs::path draft = folder / fmt::format(".launchfit-{}.tmp", unique_tag());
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
  const Descriptor listing{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (listing.get() >= 0) ::fsync(listing.get());
}

}  // namespace launchfit::detail
