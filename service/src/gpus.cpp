#include "service/src/gpus.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

void report_coverage(const Gpu& gpu, const Catalog& catalog, const Log& log) {
  const DeviceKey device = gpu.description.key();
  if (catalog.empty() || catalog.covers(device)) return;
  if (!gpu.alias.empty() && catalog.covers({.name = gpu.alias})) {
    log.info(fmt::format("{} borrows the entries of {}", describe(device), in_quotes(gpu.alias)));
    return;
  }
  log.warning(fmt::format(
      "no input profile has an entry for {}{}, so it gets occupancy sizes. The profiles cover {}; "
      "DeviceAliases can borrow from one of them",
      describe(device), gpu.alias.empty() ? "" : " or its alias " + in_quotes(gpu.alias),
      catalog.describe_devices()));
}

}  // namespace

const Gpu& Gpus::open(int ordinal) {
  inputs_.refresh_after_fork();
  const Catalog& catalog = inputs_.catalog();
  const int count = platform_.device_count();
  if (ordinal >= count) {
    throw DeviceError(fmt::format("there is no GPU {}; this process sees {}", ordinal, count));
  }
  is_only_one_ = count == 1;
  Gpu fresh{ordinal, platform_.describe(ordinal)};
  fresh.meter = std::make_unique<UsageMeter>(monitor_.first_usage());
  for (const auto& [name, lender] : options_.device_aliases) {
    if (folded(name) == folded(fresh.description.name)) fresh.alias = lender;
  }
  const auto [gpu, is_new] = opened_.keep_first(std::move(fresh));
  if (is_new) {
    log_.info(fmt::format("opened GPU {}, {}", ordinal, describe(gpu.description.key())));
    report_coverage(gpu, catalog, log_);
  }
  if (!monitor_.counts_threads()) watch_usage(gpu);
  return gpu;
}

}  // namespace launchfit::detail::inline service
