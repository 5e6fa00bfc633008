#include "tuning/check/on_gpu/gpu_arrays.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>
#include <deque>
#include <future>

#include "support/text.hpp"
#include "tuning/problem/fills.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t margin_bytes = std::size_t{2} << 20U;
constexpr std::size_t most_seals_per_array = 4;
constexpr std::size_t pieces_at_once = 16;

/// A small number in every real type, so a kernel that reads a little too far stays repeatable.
constexpr unsigned char margin_byte = 0x3c;

constexpr const char* inside_input = "into the input";

/// Leaves room for sums taken in another order. Integers must be exact.
double default_tolerance(const ElementType& type) {
  if (type.kind != ElementType::Kind::Real) return 0;
  if (type.bytes == sizeof(double)) return 1e-9;
  return type.bytes == sizeof(float) ? 1e-4 : 1e-2;
}

}  // namespace

GpuArrays::GpuArrays(const GpuQueue& queue, const Instance& instance, bool checks_outputs)
    : queue_(queue), instance_(instance), checks_outputs_(checks_outputs) {
  for (const Argument& argument : instance.problem().arguments) {
    Array& array = arrays_.emplace_back(
        Array{&argument, argument.access, checks_outputs && argument.is_checked});
    if (argument.memory == Argument::Memory::Value) continue;
    const std::size_t bytes = bytes_of(argument, instance);
    const CUdeviceptr whole = queue.allocate(bytes + 2 * margin_bytes, argument.place);
    queue.fill(whole, margin_byte, bytes + 2 * margin_bytes);
    array.data = {whole + margin_bytes, bytes};
    if (array.access != Access::Read) array.initial = queue.allocate(bytes, argument.place);
    upload(array, argument.fill, array.initial == 0 ? array.data.start : array.initial);
    if (!array.is_checked || !argument.reference) continue;
    array.expected = queue.allocate(bytes, argument.place);
    upload(array, *argument.reference, array.expected);
  }
}

void GpuArrays::upload(const Array& array, const Fill& fill, CUdeviceptr to) const {
  constexpr std::size_t piece_bytes = fill_piece_bytes;
  const auto make = [&](std::size_t offset) {
    std::vector<std::byte> bytes(std::min(piece_bytes, array.data.bytes - offset));
    fill_piece(instance_.problem(), *array.argument, fill, instance_.shared_bindings(),
               offset / piece_bytes, bytes);
    return bytes;
  };
  std::deque<std::future<std::vector<std::byte>>> pieces;
  for (std::size_t begun = 0, sent = 0; sent < array.data.bytes; pieces.pop_front()) {
    for (; begun < array.data.bytes && pieces.size() < pieces_at_once; begun += piece_bytes)
      pieces.push_back(std::async(std::launch::async, make, begun));
    const std::vector<std::byte> bytes = pieces.front().get();
    queue_.copy(to + sent, address_of(bytes.data()), bytes.size());
    sent += bytes.size();
  }
}

void GpuArrays::start_inspecting(const CompiledKernel& code) {
  if (inspector_) return;
  inspector_ = std::make_unique<Inspector>(queue_, code, most_seals_per_array * arrays_.size());
  seal();
}

bool GpuArrays::has_in_place() const {
  return std::ranges::count(arrays_, Access::ReadWrite, &Array::access) != 0;
}

void GpuArrays::reset_outputs() const {
  for (const Array& array : arrays_) {
    if (array.access == Access::Write)
      queue_.copy(array.data.start, array.initial, array.data.bytes);
  }
}

void GpuArrays::reset_in_place() const {
  for (const Array& array : arrays_) {
    if (array.access == Access::ReadWrite)
      queue_.copy(array.data.start, array.initial, array.data.bytes);
  }
}

void GpuArrays::seal() {
  sealed_regions_.clear();
  seals_.clear();
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const auto add = [&](CUdeviceptr start, std::size_t bytes, const char* where) {
      sealed_regions_.push_back({start, bytes});
      seals_.push_back({i, where});
    };
    const auto [start, bytes] = arrays_[i].data;
    if (bytes == 0) continue;
    add(start - margin_bytes, margin_bytes, "before the start of");
    add(start + bytes, margin_bytes, "past the end of");
    if (arrays_[i].access == Access::Read) add(start, bytes, inside_input);
    for (const CUdeviceptr copy : {arrays_[i].initial, arrays_[i].expected}) {
      if (copy != 0) add(copy, bytes, "into the tuner's copy of");
    }
  }
  const std::vector<inspection::Count> sums = inspector_->checksums(sealed_regions_);
  for (std::size_t i = 0; i < sums.size(); ++i) seals_[i].sum = sums[i];
}

std::vector<std::size_t> GpuArrays::broken_seals() const {
  const std::vector<inspection::Count> sums = inspector_->checksums(sealed_regions_);
  std::vector<std::size_t> broken;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (sums[i] != seals_[i].sum) broken.push_back(i);
  }
  return broken;
}

void GpuArrays::check_for_stray_writes() const {
  std::vector<std::string> places;
  for (const std::size_t i : broken_seals())
    places.push_back(
        fmt::format("{} {}", seals_[i].where, in_quotes(arrays_[seals_[i].array].argument->name)));
  if (!places.empty())
    throw DeviceError(fmt::format("it wrote out of bounds: {}", fmt::join(places, ", ")));
}

/// Kernel Tuner never reads a file's access types, so real files have wrong ones.
bool GpuArrays::allow_written_inputs(std::vector<std::string>& notices) {
  const std::vector<std::size_t> broken = broken_seals();
  const auto is_input = [&](std::size_t i) {
    return std::string_view{seals_[i].where} == inside_input;
  };
  if (broken.empty() || !std::ranges::all_of(broken, is_input)) return false;
  const bool has_references = std::ranges::any_of(
      arrays_, [](const Array& array) { return array.argument->reference.has_value(); });
  for (const std::size_t i : broken) {
    Array& array = arrays_[seals_[i].array];
    notices.push_back(
        array.argument->place +
        ": is marked as only read, and the kernel writes it; it is taken as read and written");
    array.access = Access::ReadWrite;
    array.is_checked = checks_outputs_ && !has_references;
    array.initial = queue_.allocate(array.data.bytes, array.argument->place);
    upload(array, array.argument->fill, array.initial);
  }
  seal();
  return true;
}

void GpuArrays::settle_expected(Array& array, std::vector<std::string>& notices) {
  const Argument& argument = *array.argument;
  if (array.expected == 0) {
    array.expected = queue_.allocate(array.data.bytes, argument.place);
    queue_.copy(array.expected, array.data.start, array.data.bytes);
    seal();
  }
  const inspection::Tally change =
      inspector_->compare({array.initial, array.data.bytes}, array.expected, argument.type, {});
  const double tolerance = default_tolerance(argument.type);
  const double mean_size =
      change.sizes / static_cast<double>(std::max<inspection::Count>(change.finite, 1));
  array.bounds = argument.bounds.value_or(ErrorBounds{tolerance * mean_size, tolerance});

  const std::size_t count = array.data.bytes / argument.type.bytes;
  array.tells_nothing = change.finite == 0 || change.misses == 0;
  if (change.finite < count) {
    notices.push_back(
        fmt::format("{}: {} of the {} expected values are unwritten, NaN or infinite; check the "
                    "kernel, the sizes and the inputs",
                    argument.place, count - change.finite, count));
  } else if (array.tells_nothing) {
    notices.push_back(
        argument.place +
        ": is expected to keep its first values, so a kernel that skips it would pass");
  }
}

bool GpuArrays::is_all_finite(const Array& array) const {
  const ElementType& type = array.argument->type;
  return inspector_->compare(array.data, array.data.start, type, {}).finite ==
         array.data.bytes / type.bytes;
}

OutputVerdict GpuArrays::compare(const Array& array) const {
  const Argument& argument = *array.argument;
  const inspection::Tally tally =
      inspector_->compare(array.data, array.expected, argument.type, array.bounds);
  OutputVerdict verdict;
  if (tally.misses > 0) {
    verdict.fault = fmt::format(
        "{} of {} elements of {} are wrong or unwritten; element {} is {}, not {}", tally.misses,
        array.data.bytes / argument.type.bytes, in_quotes(argument.name), tally.first_miss,
        inspector_->element_text(array.data.start, argument.type, tally.first_miss),
        inspector_->element_text(array.expected, argument.type, tally.first_miss));
  } else if (array.bounds.total && tally.gaps > *array.bounds.total) {
    verdict.fault = fmt::format("the errors of {} sum to {:.3g}, over the bound of {:.3g}",
                                in_quotes(argument.name), tally.gaps, *array.bounds.total);
  } else if (!array.tells_nothing) {
    verdict.error =
        std::sqrt(tally.squared_gaps / (tally.squared_sizes > 0 ? tally.squared_sizes : 1));
  }
  return verdict;
}

OutputVerdict GpuArrays::judge(const std::function<void()>& run, bool is_default,
                               std::vector<std::string>& notices) {
  run();
  if (!std::exchange(has_run_, true) && is_default && allow_written_inputs(notices)) run();
  check_for_stray_writes();
  OutputVerdict all;
  // References come first, so that a kernel that fails one sets no other output's values.
  for (const bool has_reference : {true, false}) {
    for (Array& array : arrays_) {
      if (!array.is_checked || array.argument->reference.has_value() != has_reference) continue;
      if (!array.is_settled && !has_reference && !is_default && !is_all_finite(array)) {
        return {.fault = fmt::format("it leaves elements of {} unwritten, NaN or infinite, so it "
                                     "cannot stand in for the default configuration",
                                     in_quotes(array.argument->name))};
      }
      if (!std::exchange(array.is_settled, true)) settle_expected(array, notices);
      OutputVerdict verdict = compare(array);
      if (verdict.fault) return verdict;
      all.error = std::max(all.error, verdict.error);
    }
  }
  return all;
}

}  // namespace launchfit::detail::inline tuning
