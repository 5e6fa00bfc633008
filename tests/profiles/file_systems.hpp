#pragma once

// Makes this program's locks behave as they do on other file systems.

namespace launchfit::test {

enum class FileSystem {
  Local,
  Gpfs,     ///< With every open file on a node of its own, so that `flock` excludes nobody.
  Smb,      ///< `flock` is a record lock, and conflicts with its own holder's.
  NoLocks,  ///< Lustre mounted `noflock`.
};

class Mounted {
 public:
  explicit Mounted(FileSystem kind);
  Mounted(const Mounted&) = delete;
  Mounted& operator=(const Mounted&) = delete;
  ~Mounted();
};

}  // namespace launchfit::test
