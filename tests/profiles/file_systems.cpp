#include "tests/profiles/file_systems.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

namespace launchfit::test {
namespace {

FileSystem mounted_kind = FileSystem::Local;

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

Mounted::Mounted(FileSystem kind) { mounted_kind = kind; }
Mounted::~Mounted() { mounted_kind = FileSystem::Local; }

// The linker's --wrap chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage)
extern "C" {

int __real_flock(int file, int operation);
int __real_fcntl(int file, int command, ...);

int __wrap_flock(int file, int operation) {
  if (mounted_kind == FileSystem::Local) return __real_flock(file, operation);
  if (mounted_kind == FileSystem::NoLocks) return fail_with(ENOSYS);
  if (mounted_kind == FileSystem::Gpfs || operation == LOCK_UN) return 0;
  // Asked for the process, this finds the locks of every open file.
  struct flock obstacle {};
  obstacle.l_type = F_WRLCK;
  __real_fcntl(file, F_GETLK, &obstacle);
  return obstacle.l_type == F_UNLCK ? 0 : fail_with(EWOULDBLOCK);
}

int __wrap_fcntl(int file, int command, void* argument) {
  const bool is_lock = command == F_OFD_SETLK || command == F_OFD_GETLK;
  if (is_lock && mounted_kind == FileSystem::NoLocks) return fail_with(ENOSYS);
  return __real_fcntl(file, command, argument);
}
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)

}  // namespace launchfit::test
