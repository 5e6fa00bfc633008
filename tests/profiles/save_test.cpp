#include "profiles/src/save.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <set>
#include <thread>

#include "support/file_lock.hpp"
#include "tests/profiles/file_systems.hpp"
#include "tests/support/atlas_reader.hpp"
#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"
#include "tests/support/wrapped_calls.hpp"

namespace launchfit::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

class Save : public ::testing::Test {
 protected:
  std::string failure(std::chrono::milliseconds patience = lock_patience) {
    return thrown<SaveError>([&] { save_or_set_aside({ours}, file, patience); });
  }

  /// Checks that the file still holds `text`, and that `ours` is in the file that `message` names.
  void expect_set_aside(const std::string& message, const std::string& text) {
    EXPECT_EQ(contents(file), text);
    std::vector<std::string> others = folder.names();
    std::erase_if(others, [](const std::string& name) { return name.starts_with("sizes.json"); });
    ASSERT_EQ(others.size(), 1U);
    EXPECT_THAT(message, says(others[0], "profile merge"));
    EXPECT_THAT(read_profile(folder / others[0]), ElementsAre(ours));
  }

  Folder folder;
  fs::path file = folder / "sizes.json";
  Entry ours = entry({{tuned(1, 32, 5)}}, "Ours");
  Entry theirs = entry({{tuned(2, 64, 5)}}, "Theirs");
};

TEST_F(Save, MergesIntoWhatIsThere) {
  save_profile({theirs}, file);
  save_profile({ours}, file);
  EXPECT_THAT(read_profile(file), ElementsAre(ours, theirs));
}

TEST_F(Save, MakesFoldersAndFillsAnEmptyFile) {
  for (const fs::path& target : {folder / "a/b/sizes.json", folder.write("empty.json", "")}) {
    save_profile({ours}, target);
    EXPECT_THAT(read_profile(target), ElementsAre(ours));
  }
}

TEST_F(Save, DoesNotTouchAFileThatGainsNothing) {
  const std::string text = "// hand-tuned\n" + format_profile({theirs, ours});
  folder.write(file, text);
  save_profile({entry({{band(0, 100, 264, 1024, Origin::Occupancy)}}, "Ours")}, file);
  EXPECT_EQ(contents(file), text);
}

TEST_F(Save, KeepsPermissionsAndLinks) {
  const fs::path target = folder.write("team/real.json", format_profile({theirs}));
  ASSERT_EQ(chmod(target.c_str(), 0660), 0);
  fs::create_symlink("team/real.json", file);
  save_profile({ours}, file);
  EXPECT_TRUE(fs::is_symlink(file));
  EXPECT_EQ(static_cast<int>(fs::status(target).permissions()), 0660);
  EXPECT_THAT(read_profile(target), ElementsAre(ours, theirs));
}

TEST_F(Save, KeepsAFileThatItCannotParse) {
  folder.write(file, "[{\"device\": ");
  const std::string message = failure();
  EXPECT_THAT(message, says("sizes.json:1:"));
  expect_set_aside(message, "[{\"device\": ");
}

TEST_F(Save, KeepsAFileOfANewerVersion) {
  const std::string text = replaced(format_profile({theirs}), "version\": 1", "version\": 2");
  folder.write(file, text);
  const std::string message = failure();
  EXPECT_THAT(message, says("format version 2"));
  expect_set_aside(message, text);
}

TEST_F(Save, StopsWaitingForAHeldLock) {
  save_profile({theirs}, file);
  const FileLock held{file, 0ms};
  const std::string message = failure(20ms);
  EXPECT_THAT(message, says("sizes.json.lock", "timed out"));
  expect_set_aside(message, format_profile({theirs}));
}

TEST_F(Save, IgnoresALockFileThatNobodyHolds) {
  folder.write("sizes.json.lock", "");
  save_profile({ours}, file, 0ms);
  EXPECT_THAT(folder.names(), ElementsAre("sizes.json"));
}

TEST_F(Save, RespectsAReadOnlyFile) {
  save_profile({theirs}, file);
  ASSERT_EQ(chmod(file.c_str(), 0444), 0);
  fs::permissions(folder.path(), fs::perms::all);
  EXPECT_EQ(in_child([&] {
              give_up_root();
              expect_set_aside(failure(), format_profile({theirs}));
            }),
            0);
}

TEST_F(Save, ReportsAReadOnlyFolder) {
  ASSERT_EQ(chmod(folder.path().c_str(), 0555), 0);
  EXPECT_EQ(in_child([&] {
              give_up_root();
              EXPECT_THAT(failure(), says("sizes.json: not saved", "Permission denied"));
            }),
            0);
}

TEST_F(Save, AWriteThatRunsOutOfRoomLosesNothing) {
  save_profile({theirs}, file);
  EXPECT_EQ(in_child([&] {
              std::signal(SIGXFSZ, SIG_IGN);
              const rlimit room{100, 100};
              ::setrlimit(RLIMIT_FSIZE, &room);
              EXPECT_THAT(failure(), says("sizes.json: not saved", "writing"));
            }),
            0);
  EXPECT_THAT(read_profile(file), ElementsAre(theirs));
  EXPECT_THAT(folder.names(), ElementsAre("sizes.json"));
}

TEST_F(Save, RefusesWhatIsNotAFile) {
  fs::create_directory(file);
  EXPECT_THAT(failure(), says("not a regular file"));
}

// NOLINTNEXTLINE(misc-multiple-inheritance): this is how GoogleTest gives a fixture a parameter.
class SaveOn : public Save, public ::testing::WithParamInterface<FileSystem> {
 protected:
  void SetUp() override { skip_if_libraries_are_shared(); }

  Mounted mounted_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(FileSystems, SaveOn,
                         ::testing::Values(FileSystem::Local, FileSystem::Gpfs, FileSystem::Smb,
                                           FileSystem::NoLocks));

TEST_P(SaveOn, LeavesNothingElseBehind) {
  save_profile({ours}, file);
  EXPECT_THAT(folder.names(), ElementsAre("sizes.json"));
}

TEST_P(SaveOn, ThirtyTwoWritersLoseNothingWhileSomeAreKilled) {
  constexpr std::size_t writers = 32;
  constexpr int saves_each = 3;
  using Counts = std::array<std::atomic<int>, writers>;
  Counts& acknowledged = *static_cast<Counts*>(
      ::mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto tool = [](std::size_t writer, int save) {
    return std::to_string(writer) + "/" + std::to_string(save);
  };
  const auto is_victim = [](std::size_t writer) { return writer % 3 == 0; };

  save_profile({theirs}, file);
  std::vector<pid_t> children;
  children.reserve(writers);
  for (std::size_t writer = 0; writer < writers; ++writer) {
    children.push_back(start_child([&] {
      // A victim saves until it is killed, so the signal finds it somewhere inside a save.
      for (int save = 0; save < saves_each || is_victim(writer); ++save) {
        save_profile({entry({{tuned(1, 32, 5)}}, tool(writer, save))}, file, 100s);
        ++acknowledged[writer];
      }
    }));
  }

  Dice dice{1};
  const auto read_once = [&] {
    ASSERT_NO_THROW(read_as_atlas(contents(file)));
    std::this_thread::sleep_for(1ms * dice.between(0, 8));
  };
  for (std::size_t writer = 0; writer < writers; writer += 3) {
    read_once();
    ::kill(children[writer], SIGKILL);
    EXPECT_EQ(wait_for(children[writer]), 128 + SIGKILL);
  }
  for (std::size_t writer = 0; writer < writers; ++writer) {
    if (is_victim(writer)) continue;
    for (int reads = 0; reads < 100 && acknowledged[writer] < saves_each; ++reads) read_once();
    EXPECT_EQ(wait_for(children[writer]), 0);
  }

  const AtlasSizes stored = read_as_atlas(contents(file));
  for (std::size_t writer = 0; writer < writers; ++writer) {
    for (int save = 0; save < acknowledged[writer]; ++save) {
      EXPECT_TRUE(stored.contains({h100_name, tool(writer, save)})) << tool(writer, save);
    }
  }
  EXPECT_GT(stored.size(), 21U * saves_each);
  ::munmap(&acknowledged, sizeof(Counts));
}

}  // namespace
}  // namespace launchfit::test
