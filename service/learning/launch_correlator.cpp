#include "service/learning/launch_correlator.hpp"

#include <algorithm>
#include <utility>

namespace launchfit::detail::inline service {
namespace {

constexpr std::size_t most_issued_for_a_kernel = 256;
constexpr std::size_t most_pending = 32'768;

/// Whether `launched` is `given` with its grid folded over more axes, give or take a row of blocks.
bool is_folded(const LaunchConfiguration& given, const LaunchConfiguration& launched) {
  const std::int64_t blocks = blocks_of(launched);
  if (!same_block(given, launched) || blocks == launched.grid_x || blocks == 0) return false;
  std::int64_t row = 0;
  for (const int extent : {launched.grid_x, launched.grid_y, launched.grid_z}) {
    if (extent > 1) row = std::max(row, blocks / extent);
  }
  // A grid folded into a single column may have been rounded by as much as its whole size.
  if (launched.grid_x == 1) row = blocks;
  return std::abs(blocks - blocks_of(given)) < row;
}

}  // namespace

template <typename Test>
IssuedSize* LaunchCorrelator::oldest(KernelId kernel, const Test& test) {
  const auto sizes_issued = issued_.find(kernel);
  if (sizes_issued == issued_.end()) return nullptr;
  const auto found = std::ranges::find_if(sizes_issued->second, test);
  return found == sizes_issued->second.end() ? nullptr : &*found;
}

IssuedSize* LaunchCorrelator::unused(KernelId kernel, const LearningTask& task,
                                     std::thread::id thread) {
  return oldest(kernel, [&](const IssuedSize& issued) {
    return issued.thread == thread && issued.task == &task && issued.launches == 0;
  });
}

bool LaunchCorrelator::knows(KernelId kernel, const LearningTask& task, std::thread::id thread) {
  return oldest(kernel, [&](const IssuedSize& issued) {
           return issued.thread == thread && issued.task == &task;
         }) != nullptr;
}

void LaunchCorrelator::issue(KernelId kernel, const IssuedSize& issued) {
  std::vector<IssuedSize>& sizes_issued = issued_[kernel];
  std::erase_if(sizes_issued, [&](const IssuedSize& old) {
    return old.thread == issued.thread && old.task == issued.task;
  });
  if (sizes_issued.size() == most_issued_for_a_kernel) sizes_issued.erase(sizes_issued.begin());
  sizes_issued.push_back(issued);
}

IssuedSize* LaunchCorrelator::used_by(KernelId kernel, const LaunchConfiguration& sizes,
                                      std::thread::id thread) {
  const auto find = [&](bool own, bool unused) {
    const auto is_eligible = [&](const IssuedSize& issued) {
      return (issued.thread == thread) == own && (issued.launches == 0) == unused;
    };
    IssuedSize* const exact = oldest(kernel, [&](const IssuedSize& issued) {
      return is_eligible(issued) && issued.sizes == sizes;
    });
    if (exact != nullptr) return exact;
    return oldest(kernel, [&](const IssuedSize& issued) {
      return is_eligible(issued) && is_folded(issued.sizes, sizes);
    });
  };
  if (IssuedSize* const issued = find(true, true)) return issued;
  if (IssuedSize* const issued = find(true, false)) return issued;
  const bool has_own =
      oldest(kernel, [&](const IssuedSize& issued) { return issued.thread == thread; }) != nullptr;
  return has_own ? nullptr : find(false, true);
}

IssuedSize* LaunchCorrelator::ignored_by(KernelId kernel, std::thread::id thread) {
  return oldest(kernel, [&](const IssuedSize& issued) {
    return issued.thread == thread && issued.launches == 0;
  });
}

void LaunchCorrelator::add_pending(PendingLaunch pending) {
  pending.generation = generation_;
  pending_.resize(most_pending);
  pending_[pending.id % most_pending] = pending;
}

std::optional<PendingLaunch> LaunchCorrelator::take_pending(std::uint32_t id) {
  if (pending_.empty()) return std::nullopt;
  PendingLaunch& pending = pending_[id % most_pending];
  if (pending.generation != generation_ || pending.id != id) return std::nullopt;
  return std::exchange(pending, {});
}

void LaunchCorrelator::forget(KernelId kernel, const LearningTask& task) {
  std::erase_if(issued_[kernel], [&](const IssuedSize& issued) { return issued.task == &task; });
  if (issued_[kernel].empty()) issued_.erase(kernel);
}

void LaunchCorrelator::clear() {
  issued_.clear();
  generation_ = static_cast<std::uint8_t>(generation_ % 255 + 1);
}

}  // namespace launchfit::detail::inline service
