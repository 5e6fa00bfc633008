#pragma once

#include <chrono>
#include <filesystem>

#include "support/files.hpp"

// Locks between processes, which may be on different nodes. Failures throw std::system_error.

namespace launchfit::detail::inline support {

enum class LockResult { Taken, Busy, Unsupported };

/// Locks the whole of `file`, which `path` names, until it is closed. Does not wait.
///
/// It takes two kinds of lock. That of `fcntl` reaches other nodes on GPFS, where `flock` does not,
/// and `flock` is the one that earlier releases heed. Where only one kind works, that one is
/// enough.
LockResult try_lock_file(const Descriptor& file, const std::filesystem::path& path);

/// Whether someone holds a lock of either kind on the file.
bool is_locked(const std::filesystem::path& path);

/// An exclusive lock on `<file>.lock`, which the kernel frees if its holder dies.
///
/// On a file system with no locks, it is a folder `<file>.lock.d` that names its holder instead.
/// A waiter takes that over if the holder has died on the waiter's host, or has kept it for half of
/// `patience`.
class FileLock {
 public:
  /// Gives up after `patience`.
  FileLock(const std::filesystem::path& file, std::chrono::milliseconds patience);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Where to draft the file's replacement. If the lock is taken over, the draft goes with it, so a
  /// holder that was too slow cannot undo its successor's change.
  [[nodiscard]] std::filesystem::path draft_name() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool try_lock();
  bool try_lock_folder();
  void remove_stale_holder();

  std::filesystem::path path_;
  std::filesystem::path folder_;
  std::chrono::milliseconds lease_;
  Descriptor descriptor_;
  std::filesystem::path own_entry_;  ///< In the folder. Empty where the kernel's locks work.
  std::filesystem::path seen_entry_;
  Clock::time_point seen_since_;
};

}  // namespace launchfit::detail::inline support
