#include "service/src/registry.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "gpu/shared_library.hpp"
#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline service {
namespace {

constexpr std::size_t most_listed = 20;

std::string listed(std::vector<std::string> items) {
  if (items.size() > most_listed) {
    const std::size_t more = items.size() - most_listed;
    items.resize(most_listed);
    items.push_back(fmt::format("and {} more", more));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

/// As "0 to 5, 8", for sorted indices.
std::string describe_indices(const std::vector<int>& indices) {
  std::vector<std::string> runs;
  for (auto first = indices.begin(); first != indices.end();) {
    auto last = std::adjacent_find(first, indices.end(), [](int a, int b) { return b != a + 1; });
    if (last == indices.end()) --last;
    runs.push_back(first == last ? std::to_string(*first) : fmt::format("{} to {}", *first, *last));
    first = last + 1;
  }
  return listed(std::move(runs));
}

void check_name(const KernelKey& key) {
  if (key.tool.empty())
    throw ArgumentError("the tool's name is null or empty; pass a registered one");
}

}  // namespace

void Registry::add(const KernelBatch& batch) {
  check_batch(batch);
  if (batch.number == 0) return;
  std::vector<Registration> registrations;
  registrations.reserve(static_cast<std::size_t>(batch.number));
  for (int i = 0; i < batch.number; ++i)
    registrations.push_back(registration_of(batch, i, options_));
  keep_loaded(reinterpret_cast<void*>(batch.runtime.get_kernel));

  std::unique_lock lock{table_mutex()};
  std::string clash;
  if (const std::optional<KernelKey> key = first_clash(batch)) {
    clash = key->describe() +
            " is registered again as another function; give each kernel a name or index of its own";
    if (options_.strict) throw ArgumentError(clash);
  }
  const std::string& tool = *tool_names_.emplace(batch.tool).first;
  for (Registration& registration : registrations) {
    registration.key.tool = tool;
    const Kernel* const known = find(registration.key);
    if (known == nullptr || !known->registration().declares_the_same(registration)) {
      kernels_.put(registration, advisers_);
    }
  }
  lock.unlock();
  if (!clash.empty()) log_.warning(clash + ". Look-ups by name now answer for the later one");
}

const Kernel& Registry::add_by_symbol(const KernelFunction& kernel) {
  const int none = 0;
  KernelBatch batch{"unnamed kernel", 0, 1, &kernel.pointer, &none, &none, &none, kernel.limits,
                    kernel.runtime};
  check_batch(batch);
  Planner& planner = advisers_.planner;
  const Registration unnamed{.key = {batch.tool}, .address = {kernel.pointer, kernel.runtime}};
  const std::string symbol =
      planner.load(unnamed, planner.gpus().get(current_device), Clock::now())->resources().symbol;
  if (!symbol.empty()) batch.tool = symbol;
  keep_loaded(reinterpret_cast<void*>(kernel.runtime.get_kernel));

  const std::lock_guard lock{table_mutex()};
  if (const ByFunction* const first = by_function_.find({kernel.pointer, kernel.limits})) {
    return *first->kernel;
  }
  batch.tool = *tool_names_.emplace(batch.tool).first;
  while (find({batch.tool, batch.offset}) != nullptr) ++batch.offset;
  Registration registration = registration_of(batch, 0, options_);
  // With no symbol, a later run could not tell whose sizes were saved.
  registration.may_be_learned &= !symbol.empty();
  const Kernel& added = kernels_.put(registration, advisers_);
  by_function_.put(ByFunction{&added});
  return added;
}

std::optional<KernelKey> Registry::first_clash(const KernelBatch& batch) const {
  for (int i = 0; i < batch.number; ++i) {
    const Kernel* const known = find({batch.tool, batch.offset + i});
    if (known != nullptr && known->registration().address.pointer != batch.kernels[i]) {
      return known->key();
    }
  }
  return std::nullopt;
}

std::vector<const Registration*> Registry::all() const {
  std::vector<const Registration*> registrations;
  for (const Kernel* kernel : kernels_.snapshot()) registrations.push_back(&kernel->registration());
  std::ranges::sort(registrations, {}, [](const Registration* kernel) {
    return std::pair{kernel->key.tool, kernel->key.index};
  });
  return registrations;
}

void Registry::report_unused_limits() {
  if (options_.kernel_limits.empty()) return;
  std::vector<std::string> names;
  for (const Registration* kernel : all()) {
    std::ranges::move(option_names_of(kernel->key), std::back_inserter(names));
  }
  if (names.empty() || has_reported_limits_.exchange(true)) return;
  for (const auto& [name, limits] : options_.kernel_limits) {
    if (std::ranges::find(names, name) != names.end()) continue;
    log_.warning(
        fmt::format("KernelLimits: {} is not a registered kernel, so it limited nothing; did you "
                    "mean {}?",
                    in_quotes(name), in_quotes(nearest_match(name, names).word)));
  }
}

void Registry::throw_unknown(const KernelKey& key) const {
  check_name(key);
  throw UnknownKernelError(unknown_message(key));
}

void Registry::report_unknown(const KernelKey& key) {
  // A client that invents names must not fill the memory or the log.
  constexpr std::size_t most_reported = 1000;
  if (options_.strict) throw_unknown(key);
  check_name(key);
  std::unique_lock lock{table_mutex()};
  if (reported_.size() == most_reported || !reported_.emplace(key.tool, key.index).second) return;
  const bool is_last = reported_.size() == most_reported;
  lock.unlock();
  log_.error(unknown_message(key) + (is_last ? ". Further unknown kernels are not logged" : ""));
}

std::string Registry::unknown_message(const KernelKey& key) const {
  std::vector<int> indices;
  std::vector<std::string> tools;
  for (const Registration* kernel : all()) {
    if (kernel->key.tool == key.tool) indices.push_back(kernel->key.index);
    if (tools.empty() || tools.back() != kernel->key.tool) tools.emplace_back(kernel->key.tool);
  }
  const std::string lead = key.describe() + " is not registered";
  if (tools.empty()) return lead + ", and nor is any other; register kernels before asking";
  if (!indices.empty()) return fmt::format("{}; that tool has {}", lead, describe_indices(indices));

  const std::string nearest = in_quotes(nearest_match(key.tool, tools).word);
  std::ranges::transform(tools, tools.begin(), in_quotes);
  return fmt::format("{}; did you mean {}? The tools are {}", lead, nearest,
                     listed(std::move(tools)));
}

}  // namespace launchfit::detail::inline service
