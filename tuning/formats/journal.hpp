#pragma once

#include <filesystem>

#include "profiles/src/profile.hpp"
#include "support/files.hpp"
#include "tuning/engine/trial.hpp"

namespace launchfit::detail::inline tuning {

/// What results depend on. Only those with all of it equal are ever used together.
struct RunFingerprint {
  std::string source{};
  std::string space{};
  std::string arguments{};
  std::string gpu{};
  std::string compiler{};
  std::string exact_source{};  ///< What earlier releases stored for `source`, if that differs.
};

/// For `RunFingerprint::gpu`, and back to the name.
std::string gpu_text(const DeviceKey& device);
std::string gpu_name_in(const std::string& text);

/// For `TrialRecord::timestamp`.
std::string timestamp_now();

/// What a journal holds for one fingerprint.
struct JournalRun {
  std::string gpu{};
  std::vector<TrialRecord>
      results{};  ///< The last of each configuration, in the order first tried.
  std::optional<TrialRecord> verdict{};  ///< Of a final, if no result came after it.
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
  /// Creates it if need be, and locks it. Throws InputError for a file that is in use, of another
  /// kind, or of a later format, and leaves such a file as it is.
  Journal(std::filesystem::path file, const RunFingerprint& fingerprint);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// What was skipped on opening, and why.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  /// The records with its fingerprint, oldest first, as it was opened. It gives them once.
  std::vector<TrialRecord> take_earlier() { return std::move(earlier_); }

  /// Throws SaveError.
  void append(const TrialRecord& record);

 private:
  void open();
  void write(const std::string& text);

  std::filesystem::path file_;
  std::string run_;
  Descriptor output_;
  std::vector<TrialRecord> earlier_;
  std::vector<std::string> notices_;
};

}  // namespace launchfit::detail::inline tuning
