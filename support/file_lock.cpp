#include "support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>
#include <system_error>
#include <thread>

namespace launchfit::detail::inline support {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr mode_t anyone_may_lock = 0666;

LockResult result_of(int status) {
  if (status == 0) return LockResult::Taken;
  const bool is_busy = errno == EWOULDBLOCK || errno == EACCES || errno == EINTR || errno == ESTALE;
  return is_busy ? LockResult::Busy : LockResult::Unsupported;
}

/// Like `flock`, this lock belongs to the open file. A classic `fcntl` lock would not keep two
/// threads apart, and would end when the process closed any descriptor of the file.
LockResult set_record_lock(const Descriptor& file, short type) {
  struct flock whole {};
  whole.l_type = type;
  return result_of(::fcntl(file.get(), F_OFD_SETLK, &whole));
}

LockResult set_flock(const Descriptor& file) {
  return result_of(::flock(file.get(), LOCK_EX | LOCK_NB));
}

/// Whether the two kinds exclude each other even for one holder, as they do over SMB.
bool kinds_conflict(const fs::path& beside) {
  const fs::path scratch = scratch_name(beside);
  const Descriptor file{
      ::open(scratch.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  const bool conflict =
      set_record_lock(file, F_WRLCK) == LockResult::Taken && set_flock(file) == LockResult::Busy;
  ::unlink(scratch.c_str());
  return conflict;
}

/// `tag` is a `unique_tag`.
bool has_died_on_this_host(const std::string& tag) {
  const std::size_t before_process = tag.rfind('-', tag.rfind('-') - 1);
  if (before_process == std::string::npos || tag.substr(0, before_process) != host_name()) {
    return false;
  }
  const auto process = static_cast<pid_t>(std::strtol(&tag[before_process + 1], nullptr, 10));
  return process > 0 && ::kill(process, 0) != 0 && errno == ESRCH;
}

}  // namespace

LockResult try_lock_file(const Descriptor& file, const fs::path& path) {
  const LockResult record = set_record_lock(file, F_WRLCK);
  if (record == LockResult::Busy) return record;
  const LockResult whole = set_flock(file);
  if (record == LockResult::Unsupported) return whole;
  if (whole != LockResult::Busy || kinds_conflict(path)) return LockResult::Taken;
  set_record_lock(file, F_UNLCK);
  return LockResult::Busy;
}

bool is_locked(const fs::path& path) {
  const Descriptor probe{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct flock obstacle {};
  obstacle.l_type = F_RDLCK;
  if (::fcntl(probe.get(), F_OFD_GETLK, &obstacle) == 0 && obstacle.l_type != F_UNLCK) return true;
  return ::flock(probe.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

FileLock::FileLock(const fs::path& file, std::chrono::milliseconds patience)
    : path_(file.string() + ".lock"), folder_(path_.string() + ".d"), lease_(patience / 2) {
  const auto deadline = Clock::now() + patience;
  // Random pauses keep workers that finish together from retrying together.
  std::minstd_rand random{std::random_device{}()};
  for (auto longest_pause = 1000us; !try_lock();
       longest_pause = std::min(longest_pause * 2, 50'000us)) {
    if (Clock::now() >= deadline) {
      throw std::system_error(std::make_error_code(std::errc::timed_out),
                              "waiting for " + (seen_entry_.empty() ? path_ : folder_).string());
    }
    std::this_thread::sleep_for(longest_pause * std::uniform_real_distribution{0.2, 1.0}(random));
  }
}

FileLock::~FileLock() {
  ::unlink(path_.c_str());
  if (!own_entry_.empty()) {
    ::rmdir(own_entry_.c_str());
    ::rmdir(folder_.c_str());
  }
  // Closing is not enough if a child forked meanwhile shares the descriptor.
  ::flock(descriptor_.get(), LOCK_UN);
  set_record_lock(descriptor_, F_UNLCK);
}

fs::path FileLock::draft_name() const {
  return own_entry_.empty() ? scratch_name(path_) : own_entry_ / "draft";
}

bool FileLock::try_lock() {
  descriptor_.reset(
      ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, anyone_may_lock));
  if (descriptor_.get() < 0) {
    if (errno == ESTALE) return false;
    throw std::system_error(errno, std::generic_category(), "creating the lock file");
  }
  // A killed worker leaves the file behind, and the next may be another user's.
  ::fchmod(descriptor_.get(), anyone_may_lock);
  const LockResult result = try_lock_file(descriptor_, path_);
  if (result == LockResult::Unsupported) return try_lock_folder();
  // The last holder may have removed the file between our opening and our locking it.
  struct stat locked {};
  struct stat named {};
  return result == LockResult::Taken && ::fstat(descriptor_.get(), &locked) == 0 &&
         ::stat(path_.c_str(), &named) == 0 && locked.st_dev == named.st_dev &&
         locked.st_ino == named.st_ino;
}

/// Renaming onto a folder is atomic, and works only if that is missing or empty.
bool FileLock::try_lock_folder() {
  const std::string tag = unique_tag();
  const fs::path draft = scratch_name(path_);
  fs::create_directories(draft / tag);
  std::error_code failure;
  // Whoever takes over may be another user.
  for (const fs::path& made : {draft, draft / tag}) {
    fs::permissions(made, fs::perms::all, fs::perm_options::add, failure);
  }
  fs::rename(draft, folder_, failure);
  if (!failure) {
    own_entry_ = folder_ / tag;
    return true;
  }
  fs::remove_all(draft);
  remove_stale_holder();
  return false;
}

/// The entry's name is its holder's alone, so this cannot remove a later holder by mistake. Nodes'
/// clocks differ, so its age is counted from when this process first saw it.
void FileLock::remove_stale_holder() {
  std::error_code gone;
  const fs::directory_iterator holder{folder_, gone};
  if (holder == fs::directory_iterator{}) return;
  if (holder->path() != seen_entry_) {
    seen_entry_ = holder->path();
    seen_since_ = Clock::now();
  }
  const bool has_expired = lease_ > 0ms && Clock::now() - seen_since_ > lease_;
  if (has_expired || has_died_on_this_host(seen_entry_.filename()))
    fs::remove_all(seen_entry_, gone);
}

}  // namespace launchfit::detail::inline support
