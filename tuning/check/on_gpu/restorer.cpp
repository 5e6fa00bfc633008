#include "tuning/check/on_gpu/restorer.hpp"

#include <algorithm>

namespace launchfit::detail::inline tuning {
namespace {

using inspection::Snapshot;

constexpr const char* restoring = "restoring arrays between launches";

std::size_t lines_in(const Restorable& array) {
  return (array.data.bytes - 1) / (Snapshot::units_per_line * sizeof(Snapshot::Unit)) + 1;
}

Snapshot snapshot_of(const Restorable& array) {
  return {pointer_to<unsigned char>(array.data.start), pointer_to<unsigned char>(array.initial),
          array.data.bytes};
}

}  // namespace

std::vector<unsigned> Restorer::changed_lines(const Restorable& array) const {
  const GpuQueue& queue = inspector_.queue();
  std::vector<unsigned char> flags(lines_in(array));
  const GpuMemory on_gpu = queue.allocate(flags.size(), restoring);
  queue.fill(on_gpu.start, 0, flags.size());
  inspector_.apply(
      inspection::FindChanges{snapshot_of(array), pointer_to<unsigned char>(on_gpu.start)},
      flags.size() * Snapshot::units_per_line);
  queue.read(flags.data(), on_gpu.start, flags.size());
  std::vector<unsigned> lines;
  for (std::size_t line = 0; line < flags.size(); ++line) {
    if (flags[line] != 0) lines.push_back(static_cast<unsigned>(line));
  }
  return lines;
}

void Restorer::add_changes(const Restorable& array) {
  const std::vector<unsigned> lines = changed_lines(array);
  Entry& entry = entries_.emplace_back(Entry{array, lines.size()});
  if (lines.empty() || lines.size() == lines_in(array)) return;
  const std::size_t bytes = std::span{lines}.size_bytes();
  entry.lines = inspector_.queue().allocate(bytes, restoring);
  inspector_.queue().copy(entry.lines.start, address_of(lines.data()), bytes);
}

void Restorer::add_whole(const Restorable& array) { entries_.push_back({array, lines_in(array)}); }

void Restorer::widen_where_needed() {
  restore();
  for (Entry& entry : entries_) {
    if (entry.count == lines_in(entry.array) || changed_lines(entry.array).empty()) continue;
    entry = {entry.array, lines_in(entry.array)};
  }
  restore();
}

bool Restorer::has_work() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.count > 0; });
}

void Restorer::restore() const {
  for (const auto& [array, count, lines] : entries_) {
    if (count == 0) continue;
    inspector_.apply(inspection::Restore{snapshot_of(array), pointer_to<unsigned>(lines.start)},
                     count * Snapshot::units_per_line);
  }
}

void Restorer::reread(std::size_t l2_bytes) const {
  for (const auto& [array, count, lines] : entries_) {
    const std::size_t units = count * Snapshot::units_per_line;
    if (units == 0 || units * sizeof(Snapshot::Unit) > l2_bytes / 2) continue;
    inspector_.apply(
        inspection::Reread{{snapshot_of(array), pointer_to<unsigned>(lines.start)}, units}, units);
  }
}

}  // namespace launchfit::detail::inline tuning
