#pragma once

#include "campaign/plan.hpp"
#include "campaign/task_state.hpp"
#include "support/file_lock.hpp"

namespace launchfit::detail::inline campaign {

/// A campaign's files. Each has one writer at a time, and is replaced whole or appended to. Reading
/// throws InputError, and writing SaveError.
class CampaignFolder {
 public:
  using Path = std::filesystem::path;

  explicit CampaignFolder(const Path& root);

  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] Path plan_file() const { return root_ / "plan.json"; }
  [[nodiscard]] Path journal(const std::string& task) const;
  [[nodiscard]] Path batch_file(int number) const;
  [[nodiscard]] Path script(int batch) const;

  /// From the root. `index` is a number, or Slurm's pattern for it.
  static Path log(int batch, const std::string& index);

  [[nodiscard]] Plan read_plan() const;
  void write_plan(const Plan& plan) const;

  /// Nothing if it has never started. A damaged state reads as a failure.
  [[nodiscard]] std::optional<TaskState> read_state(const std::string& task) const;
  void write_state(const std::string& task, const TaskState& state) const;

  /// Oldest first.
  [[nodiscard]] std::vector<Batch> read_batches() const;
  [[nodiscard]] Batch read_batch(int number) const;
  void write_batch(const Batch& batch) const;

  /// Makes its folder if need be.
  static void write(const Path& file, std::string_view text);

 private:
  [[nodiscard]] Path state_file(const std::string& task) const;

  Path root_;
};

/// A lock that ends with its process. On a file system that has no locks, it is always to be had.
class Claim {
 public:
  /// Waits for as long as another process holds it.
  explicit Claim(const std::filesystem::path& file);

  static bool is_held(const std::filesystem::path& file) { return is_locked(file); }

 private:
  Descriptor file_;
};

/// Of what decides a task's result, and none of where things lie.
std::string work_digest_of(const Work& work, const std::string& target_digest);

}  // namespace launchfit::detail::inline campaign
