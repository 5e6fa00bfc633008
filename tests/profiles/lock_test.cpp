#include <fcntl.h>
#include <sys/file.h>

#include "support/file_lock.hpp"
#include "tests/profiles/file_systems.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"
#include "tests/support/wrapped_calls.hpp"

namespace launchfit::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

class Locks : public ::testing::Test {
 protected:
  void SetUp() override { skip_if_libraries_are_shared(); }

  [[nodiscard]] Descriptor open_lock_file() const {
    return Descriptor{::open(lock_file.c_str(), O_RDWR | O_CREAT, 0600)};
  }

  Folder folder;
  fs::path file = folder / "sizes.json";
  fs::path lock_file = folder / "sizes.json.lock";
};

TEST_F(Locks, ExcludeAndAreExcludedByAReleaseThatTakesOnlyFlock) {
  {
    const FileLock held{file, 0ms};
    EXPECT_NE(::flock(open_lock_file().get(), LOCK_EX | LOCK_NB), 0);
  }
  const Descriptor older = open_lock_file();
  ASSERT_EQ(::flock(older.get(), LOCK_EX | LOCK_NB), 0);
  EXPECT_TRUE(is_locked(lock_file));
  EXPECT_THROW(FileLock(file, 5ms), std::system_error);
  EXPECT_THAT(folder.names(), ElementsAre("sizes.json.lock"));
}

TEST_F(Locks, AreSeenFromOtherNodesUntilTheFileIsClosed) {
  for (const FileSystem kind : {FileSystem::Local, FileSystem::Gpfs, FileSystem::Smb}) {
    const Mounted mounted{kind};
    EXPECT_FALSE(is_locked(lock_file));
    const Descriptor holder = open_lock_file();
    ASSERT_EQ(try_lock_file(holder, lock_file), LockResult::Taken);
    EXPECT_TRUE(is_locked(lock_file));
    EXPECT_EQ(try_lock_file(open_lock_file(), lock_file), LockResult::Busy);
  }
}

TEST_F(Locks, WithNoneInTheFileSystemAHolderThatDiedHereIsReplacedAtOnce) {
  const Mounted mounted{FileSystem::NoLocks};
  EXPECT_EQ(in_child([this] {
              const FileLock held{file, 0ms};
              ::_exit(7);
            }),
            7);
  EXPECT_NO_THROW(FileLock(file, 1h));
  EXPECT_THAT(folder.names(), IsEmpty());
}

TEST_F(Locks, WithNoneInTheFileSystemAHolderThatOverstaysCannotUndoItsSuccessorsChange) {
  const Mounted mounted{FileSystem::NoLocks};
  const FileLock slow{file, 0ms};
  EXPECT_THAT(thrown<std::system_error>([this] { return FileLock(file, 0ms).draft_name(); }),
              says("sizes.json.lock.d"));
  const auto be_overtaken = [this](const Descriptor& draft) {
    write_all(draft, "slow");
    const FileLock next{file, 2s};
    replace_file(file, "next", next.draft_name());
  };
  EXPECT_THROW(replace_file(file, Durability::Disposable, be_overtaken, slow.draft_name()),
               std::system_error);
  EXPECT_EQ(contents(file), "next");
}

}  // namespace
}  // namespace launchfit::test
