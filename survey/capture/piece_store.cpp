#include "survey/capture/piece_store.hpp"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <system_error>

#include "support/files.hpp"
#include "tuning/formats/capture.hpp"

namespace launchfit::detail::inline survey {
namespace {

std::uint64_t* map_counter(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  const Descriptor file{
      ::open((folder / "bytes").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  void* const mapped = ::ftruncate(file.get(), sizeof(std::uint64_t)) == 0
                           ? ::mmap(nullptr, sizeof(std::uint64_t), PROT_READ | PROT_WRITE,
                                    MAP_SHARED, file.get(), 0)
                           : MAP_FAILED;
  if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category(), folder);
  return static_cast<std::uint64_t*>(mapped);
}

}  // namespace

PieceStore::PieceStore(const std::filesystem::path& survey_folder, std::uint64_t most_bytes)
    : folder_(survey_folder / capture_pieces_folder),
      most_bytes_(most_bytes),
      used_bytes_(map_counter(folder_)) {}

PieceStore::~PieceStore() { ::munmap(used_bytes_, sizeof(*used_bytes_)); }

std::string PieceStore::keep(std::string_view bytes) const {
  // Names are only ever compared within one survey, so the hash need not be stable.
  std::string name = fmt::format("{:016x}-{}", std::hash<std::string_view>{}(bytes), bytes.size());
  const std::filesystem::path piece = folder_ / name;
  if (std::filesystem::exists(piece)) return name;
  const std::atomic_ref used{*used_bytes_};
  try {
    if (used.fetch_add(bytes.size()) + bytes.size() > most_bytes_) throw DiskLimitReached();
    replace_file(piece, Durability::Disposable, bytes);
  } catch (...) {
    used.fetch_sub(bytes.size());
    throw;
  }
  return name;
}

double PieceStore::share_used() const {
  return static_cast<double>(std::atomic_ref{*used_bytes_}.load()) /
         static_cast<double>(most_bytes_);
}

}  // namespace launchfit::detail::inline survey
