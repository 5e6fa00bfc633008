#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace launchfit::detail::inline survey {

class DiskLimitReached : public std::runtime_error {
 public:
  DiskLimitReached()
      : std::runtime_error("its memory did not fit the bound on disk; raise --disk") {}
};

/// Writes the pieces of captures, within a bound that all of a survey's processes share.
/// Thread-safe.
class PieceStore {
 public:
  /// Throws std::system_error.
  PieceStore(const std::filesystem::path& survey_folder, std::uint64_t most_bytes);
  PieceStore(const PieceStore&) = delete;
  PieceStore& operator=(const PieceStore&) = delete;
  ~PieceStore();

  /// Gives the piece's name. Throws DiskLimitReached, or std::system_error.
  [[nodiscard]] std::string keep(std::string_view bytes) const;

  [[nodiscard]] double share_used() const;

 private:
  std::filesystem::path folder_;
  std::uint64_t most_bytes_;
  std::uint64_t* used_bytes_;  ///< In a file that each process maps.
};

}  // namespace launchfit::detail::inline survey
