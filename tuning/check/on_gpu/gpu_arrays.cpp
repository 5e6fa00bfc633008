#include "tuning/check/on_gpu/gpu_arrays.hpp"

#include <spdlog/fmt/fmt.h>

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

}  // namespace

GpuArrays::GpuArrays(const GpuQueue& queue, const Instance& instance, bool checks_outputs)
    : queue_(queue), instance_(instance), checks_outputs_(checks_outputs) {
  for (const Argument& argument : instance.problem().arguments) {
    Array& array = arrays_.emplace_back(
        Array{&argument, argument.access, checks_outputs && argument.is_checked});
    if (argument.memory == Argument::Memory::Value) continue;
    const std::size_t bytes = bytes_of(argument, instance);
    array.with_margins = queue.allocate(bytes + 2 * margin_bytes, argument.place);
    queue.fill(array.with_margins.start, margin_byte, bytes + 2 * margin_bytes);
    array.data = {array.with_margins.start + margin_bytes, bytes};
    if (array.access != Access::Read) array.initial = queue.allocate(bytes, argument.place);
    upload(array, argument.fill, array.source());
    if (!array.is_checked || !argument.reference) continue;
    array.expected = queue.allocate(array.expected_bytes(), argument.place);
    upload(array, *argument.reference, {array.expected.start, array.expected_bytes()});
  }
}

void GpuArrays::upload(const Array& array, const Fill& fill, const Region& to) const {
  constexpr std::size_t piece_bytes = fill_piece_bytes;
  const auto make = [&](std::size_t offset) {
    std::vector<std::byte> bytes(std::min(piece_bytes, to.bytes - offset));
    fill_piece(instance_.problem(), *array.argument, fill, instance_.shared_bindings(),
               offset / piece_bytes, bytes);
    return bytes;
  };
  std::deque<std::future<std::vector<std::byte>>> pieces;
  for (std::size_t begun = 0, sent = 0; sent < to.bytes; pieces.pop_front()) {
    for (; begun < to.bytes && pieces.size() < pieces_at_once; begun += piece_bytes)
      pieces.push_back(std::async(std::launch::async, make, begun));
    const std::vector<std::byte> bytes = pieces.front().get();
    queue_.copy(to.start + sent, address_of(bytes.data()), bytes.size());
    sent += bytes.size();
  }
}

void GpuArrays::start_inspecting(const CompiledKernel& code) {
  if (inspector_) return;
  inspector_ = std::make_unique<Inspector>(queue_, code, most_seals_per_array * arrays_.size());
  seal();
}

void GpuArrays::reset(Access access) const {
  for (const Array& array : arrays_) {
    if (array.access == access)
      queue_.copy(array.data.start, array.initial.start, array.data.bytes);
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
    for (const Region& copy : {Region{arrays_[i].initial.start, bytes},
                               Region{arrays_[i].expected.start, arrays_[i].expected_bytes()}}) {
      if (copy.start != 0) add(copy.start, copy.bytes, "into the tuner's copy of");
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
    upload(array, array.argument->fill, array.source());
  }
  seal();
  return true;
}

}  // namespace launchfit::detail::inline tuning
