#include "survey/declared_limits.hpp"

#include <spdlog/fmt/fmt.h>

#include "service/src/launch_rules.hpp"
#include "support/join.hpp"

namespace launchfit::detail::inline survey {
namespace {

class LimitsChecker {
 public:
  LimitsChecker(Experiments& experiments, const Declaration& declaration)
      : experiments_(experiments), limits_(declaration.limits), check_{declaration.name} {}

  LimitsCheck run() {
    check_blocks();
    if (limits_.coverage == Coverage::GridStride) check_grids();
    if (!narrowings_.empty())
      check_.remedy = fmt::format("{}: {{{}}}", check_.name, fmt::join(narrowings_, ", "));
    return check_;
  }

 private:
  /// Whether only a few words for each block differ, inside allocations that are likely to have
  /// room.
  static bool is_memory_per_block(const CheckResult& result, std::int64_t blocks,
                                  std::int64_t own_blocks) {
    constexpr std::int64_t most_words_per_block = 16;
    const auto differing = static_cast<std::int64_t>(result.difference.differing);
    return result.kind == CheckResult::Kind::Different && result.difference.stray == 0 &&
           blocks != own_blocks && blocks <= std::max<std::int64_t>(own_blocks, careful_grid) &&
           4 * differing >= std::abs(blocks - own_blocks) &&
           differing <= most_words_per_block * std::max(blocks, own_blocks);
  }

  /// Otherwise few blocks leave work undone, as in a kernel with a block for each row.
  bool loops(std::size_t launch) { return experiments_.is_slower_with_few_blocks(launch); }

  bool passes(SizeRule rule) {
    rule.shared_bytes_per_thread = limits_.shared_bytes_per_thread;
    for (std::size_t i = 0; i < experiments_.launches().size(); ++i) {
      const Launch& own = experiments_.launches()[i].own;
      const Launch sizes = rule.applied_to(own);
      const CheckResult result =
          broken_limit(sizes, limits_) ? CheckResult{} : experiments_.on_launch(i, rule);
      if (result.is_same() || result.kind == CheckResult::Kind::Illegal) continue;
      if (limits_.coverage == Coverage::GridStride &&
          is_memory_per_block(result, blocks_of(sizes), blocks_of(own)) &&
          (blocks_of(sizes) > blocks_of(own) || loops(i))) {
        check_.has_memory_per_block = true;
        continue;
      }
      if (check_.fault.empty()) {
        check_.fault = fmt::format("at {} in place of {}, {}", sizes_text(sizes), sizes_text(own),
                                   result.message.empty() ? fmt::format("{} words of memory differ",
                                                                        result.difference.differing)
                                                          : result.message);
      }
      return false;
    }
    return true;
  }

  /// Each failure narrows the limits, so the sizes that it rules out are not tried.
  void check_blocks() {
    const Extent own = block_extent(largest_.own);
    const int own_threads = threads_of(largest_.own);
    const auto grid =
        limits_.coverage == Coverage::GridStride ? SizeRule::Grid::Same : SizeRule::Grid::Threads;
    std::vector<Extent> blocks = other_blocks(own, largest_.room.max_block);
    std::ranges::stable_partition(blocks, has_power_of_two);
    for (const Extent& block : blocks) {
      if (passes({block, grid})) {
        if (volume_of(block) < volume_of(smallest_) &&
            !broken_limit({1, 1, 1, block.x, block.y, block.z}, limits_))
          smallest_ = block;
        continue;
      }
      const auto threads = static_cast<int>(volume_of(block));
      if (dimensions_of(own) > 1 || !has_power_of_two(own)) {
        narrowings_ = {fmt::format("block_multiple: {0}, max_block: {0}", own_threads)};
        if (dimensions_of(own) > 1) narrowings_.emplace_back("learn: false");
        smallest_ = own;
        return;
      }
      if (!has_power_of_two(block)) {
        limits_.power_of_two_blocks = true;
        narrowings_.emplace_back("power_of_two_blocks: true");
      } else if (threads > own_threads) {
        limits_.max_block = threads / 2;
        narrowings_.push_back(fmt::format("max_block: {}", limits_.max_block));
      } else {
        limits_.block_multiple = 2 * threads;
        narrowings_.push_back(fmt::format("block_multiple: {}", limits_.block_multiple));
      }
    }
  }

  void check_grids() {
    constexpr std::int64_t most_waves = 8;
    const std::int64_t wave = resident_blocks_of(largest_.room, volume_of(smallest_));
    const auto passes_with = [&](std::int64_t blocks) {
      return passes({smallest_, SizeRule::Grid::Blocks, static_cast<double>(blocks)});
    };
    const std::int64_t own = blocks_of(largest_.own);
    const std::int64_t most =
        within_max_grid(limits_.cooperative ? wave : most_waves * wave, limits_);
    if (most > own && !passes_with(most)) narrowings_.push_back(fmt::format("max_grid: {}", own));
    // No limit rules out a small grid.
    const bool allows_smaller = passes({.grid = SizeRule::Grid::Few}) && passes({.amount = 0.37});
    if (!allows_smaller && std::ranges::count(narrowings_, "learn: false") == 0)
      narrowings_.emplace_back("learn: false");
  }

  Experiments& experiments_;
  const ReplayedLaunch& largest_ = experiments_.largest();
  KernelLimits limits_;
  LimitsCheck check_;
  Extent smallest_ =
      block_extent(largest_.own);  ///< That is right, and so allows the largest grid.
  std::vector<std::string> narrowings_;
};

}  // namespace

LimitsCheck check_declared_limits(Experiments& experiments, const Declaration& declaration) {
  return LimitsChecker{experiments, declaration}.run();
}

}  // namespace launchfit::detail::inline survey
