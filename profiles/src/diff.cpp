#include "profiles/src/diff.hpp"

#include "profiles/src/catalog.hpp"
#include "profiles/src/merge.hpp"

namespace launchfit::detail {
namespace {

bool serves_the_same(const Band* a, const Band* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->sizes == b->sizes && a->origin == b->origin;
}

std::optional<Band> copy_of(const Band* band) {
  return band == nullptr ? std::nullopt : std::optional{*band};
}

void add_differences(std::vector<Difference>& differences, const OfferQuery& kernel,
                     const Offers& before, const Offers& after) {
  for (int start = 0, end = 0; start <= max_usage; start = ++end) {
    const Band* const old_band = before.best_at(start);
    const Band* const new_band = after.best_at(start);
    while (end < max_usage && serves_the_same(old_band, before.best_at(end + 1)) &&
           serves_the_same(new_band, after.best_at(end + 1))) {
      ++end;
    }
    if (serves_the_same(old_band, new_band)) continue;
    differences.push_back({kernel.device, std::string{kernel.tool}, kernel.index, start, end,
                           copy_of(old_band), copy_of(new_band)});
  }
}

}  // namespace

std::vector<Difference> diff_profiles(const Profile& before, const Profile& after) {
  Catalog old_catalog;
  Catalog new_catalog;
  old_catalog.add({}, before);
  new_catalog.add({}, after);
  Profile every_kernel;
  merge_into(every_kernel, before);
  merge_into(every_kernel, after);

  std::vector<Difference> differences;
  for (const Entry& entry : every_kernel) {
    int index = 0;
    for (const KernelRecord& record : entry.kernels) {
      const OfferQuery kernel{entry.device, {}, entry.tool, index++, record.symbol};
      add_differences(differences, kernel, old_catalog.offers(kernel), new_catalog.offers(kernel));
    }
  }
  return differences;
}

}  // namespace launchfit::detail
