#pragma once

#include <filesystem>
#include <functional>

#include "profiles/src/profile.hpp"
#include "support/files.hpp"
#include "tools/tune/record.hpp"

namespace launchfit::tools {

/// What results depend on. Only those with all of it equal are ever used together.
struct Circumstances {
  std::string source{};
  std::string space{};
  std::string arguments{};
  std::string gpu{};
  std::string compiler{};
};

/// For `Circumstances::gpu`, and back to the name.
std::string gpu_text(const detail::DeviceKey& device);
std::string gpu_name_in(const std::string& text);

/// For `Record::timestamp`.
std::string timestamp_now();

/// What a journal holds for one set of circumstances.
struct JournalRun {
  std::string gpu{};
  std::vector<Record> results{};    ///< The last of each configuration, in the order first tried.
  std::optional<Record> verdict{};  ///< Of a final, if no result came after it.
};

/// Also true of one that was cut off in its first line, or that a power cut left as zeros.
bool looks_like_journal(const std::filesystem::path& file);

/// The run that was last opened comes last. It takes no lock. A missing file has no runs. Damaged
/// lines are passed over, with a notice if there is room for one. Throws InputError for a later
/// format.
std::vector<JournalRun> read_journal(const std::filesystem::path& file,
                                     std::vector<std::string>* notices = nullptr);

/// Lines of JSON that are only ever appended to, so a kill can damage one line and no more.
class Journal {
 public:
  using Visit = std::function<void(const Record&, std::size_t line)>;

  /// Creates it if need be, and locks it. Throws InputError for a file that is in use, of another
  /// kind, or of a later format, and leaves such a file as it is.
  Journal(std::filesystem::path file, const Circumstances& circumstances);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// What was skipped on opening, and why.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  /// The records of these circumstances, oldest first.
  void for_each(const Visit& visit) const;

  /// Returns its line. Throws SaveError.
  std::size_t append(const Record& record);

 private:
  void open();
  void write(const std::string& text);

  std::filesystem::path file_;
  std::string run_;
  detail::Descriptor output_;
  std::size_t lines_ = 0;
  std::vector<std::string> notices_;
};

}  // namespace launchfit::tools
