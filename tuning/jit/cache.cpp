#include "tuning/jit/cache.hpp"

#include <spdlog/fmt/fmt.h>

#include <cstdlib>
#include <map>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/compile_job_json.hpp"
#include "tuning/space/pins.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// One for each last digit of a key's digest. Each is bounded alone, so a writer lists few files.
constexpr std::uint64_t shards = 16;
constexpr std::size_t default_cache_mebibytes = 1024;
constexpr std::size_t max_entry_mebibytes = 1024;
constexpr std::string_view entry_extension = ".launchfit-kernel";

std::string variable_or_empty(const char* name) {
  const char* const value = std::getenv(name);
  return std::string{value == nullptr ? "" : trimmed(value)};
}

std::filesystem::path default_cache_folder() {
  if (std::string chosen = variable_or_empty("LAUNCHFIT_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const std::string caches = variable_or_empty("XDG_CACHE_HOME"); !caches.empty())
    return caches + "/launchfit";
  const std::string home = variable_or_empty("HOME");
  return home.empty() ? "" : home + "/.cache/launchfit";
}

/// Others may be deleting the same files, so failures mean nothing. It touches no file but ours.
void trim_shard(const std::filesystem::path& shard, std::uint64_t most_bytes) {
  using Time = std::filesystem::file_time_type;
  std::multimap<Time, std::pair<std::filesystem::path, std::uint64_t>, std::greater<>> newest_first;
  std::error_code gone;
  for (const auto& file : std::filesystem::directory_iterator{shard}) {
    const Time used = file.last_write_time(gone);
    const bool is_abandoned = file.path().filename().string().starts_with(".launchfit-") && !gone &&
                              used < Time::clock::now() - std::chrono::hours{1};
    if (is_abandoned) std::filesystem::remove(file, gone);
    const std::uint64_t bytes = file.file_size(gone);
    if (!gone && file.path().extension() == entry_extension)
      newest_first.insert({used, {file, bytes}});
  }
  std::uint64_t total = 0;
  for (const auto& [used, entry] : newest_first) {
    total += entry.second;
    if (total > most_bytes) std::filesystem::remove(entry.first, gone);
  }
}

}  // namespace

KernelCache::KernelCache(std::filesystem::path folder, std::uint64_t most_bytes)
    : folder_(most_bytes == 0 ? "" : std::move(folder)), bytes_per_shard_(most_bytes / shards) {}

KernelCache KernelCache::from_environment() {
  const std::string limit = variable_or_empty("LAUNCHFIT_CACHE_MB");
  const std::optional<std::uint32_t> mebibytes =
      (limit.empty() ? Value{default_cache_mebibytes} : value_from_text(limit))
          .try_as<std::uint32_t>();
  if (!mebibytes) {
    throw InputError(
        fmt::format("LAUNCHFIT_CACHE_MB is {}; it must be a whole number, or 0 for no cache",
                    in_quotes(limit)));
  }
  return {default_cache_folder(), std::uint64_t{*mebibytes} << 20U};
}

std::filesystem::path KernelCache::file_for(const std::string& key) const {
  const std::string digest = digest_of(key);
  return folder_ / digest.substr(digest.size() - 1) / (digest + std::string{entry_extension});
}

// An entry is its body, and then a digest of the key and the body.

std::optional<CompiledKernel> KernelCache::find(const std::string& key) const {
  const std::filesystem::path file = file_for(key);
  std::error_code unknown;
  if (folder_.empty() || !std::filesystem::is_regular_file(file, unknown)) return std::nullopt;
  std::string entry;
  try {
    entry = read_file(file, max_entry_mebibytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
  const std::string body =
      entry.substr(0, entry.size() - std::min(entry.size(), digest_of(key).size()));
  if (!entry.ends_with(digest_of(key + body))) return std::nullopt;
  std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now(), unknown);
  return nlohmann::json::from_msgpack(body).get<CompiledKernel>();
}

void KernelCache::keep(const std::string& key, const CompiledKernel& kernel) const {
  std::string entry;
  nlohmann::json::to_msgpack(kernel, entry);
  entry += digest_of(key + entry);
  if (folder_.empty() || entry.size() > bytes_per_shard_) return;
  const std::filesystem::path file = file_for(key);
  std::filesystem::create_directories(file.parent_path());
  replace_file(file, Durability::Disposable, entry);
  trim_shard(file.parent_path(), bytes_per_shard_);
}

}  // namespace launchfit::detail::inline tuning
