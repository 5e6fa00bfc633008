#include "tuning/check/on_gpu/gpu_arrays.hpp"

#include <spdlog/fmt/fmt.h>

#include <deque>
#include <future>

#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/check/on_gpu/texture_layout.hpp"
#include "tuning/problem/fills.hpp"
#include "tuning/problem/packing.hpp"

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
  arrays_.reserve(instance.problem().arguments.size());
  for (const Argument& argument : instance.problem().arguments) {
    Array& array = arrays_.emplace_back(
        Array{&argument, argument.access, checks_outputs && argument.is_checked});
    if (!argument.is_array()) continue;
    allocate(array, bytes_of(argument, instance));
    upload(array, argument.fill, array.source());
    add_copies(array);
    if (!array.is_checked || !argument.reference) continue;
    array.expected = queue.allocate(array.expected_bytes(), argument.place);
    if (argument.reference->kind != Fill::Kind::Kernel)
      upload(array, *argument.reference, array.expected);
  }
}

void GpuArrays::allocate(Array& array, std::size_t bytes) const {
  const Argument& argument = *array.argument;
  array.with_margins = queue_.allocate(bytes + 2 * margin_bytes, argument.place);
  queue_.fill(array.with_margins.start, margin_byte, array.with_margins.bytes);
  array.data = {array.with_margins.start + margin_bytes, bytes};
  if (array.access != Access::Read) array.initial = queue_.allocate(bytes, argument.place);
}

void GpuArrays::add_copies(Array& original) {
  const Argument& argument = *original.argument;
  for (const ElementType& type : element_types_of(argument, instance_.problem())) {
    Array* array = &original;
    if (type != original.type) {
      array = &copies_.emplace_back(Array{.argument = &argument,
                                          .access = original.access,
                                          .is_checked = false,
                                          .type = type,
                                          .original = &original});
      allocate(*array, original.data.bytes / original.type.bytes * type.bytes);
    }
    if (!argument.texture) continue;
    try {
      array->texture =
          std::make_shared<Texture>(texture_layout(argument, type, instance_), array->data);
    } catch (const DeviceError& error) {
      throw InputError(fmt::format("{}: {}; keep its extents within the GPU's limits",
                                   argument.place, error.what()));
    }
  }
}

const GpuArrays::Array& GpuArrays::as_taken(std::size_t position,
                                            const Parameters& parameters) const {
  const Array& original = arrays_[position];
  const ElementType type = type_of(*original.argument, parameters).element;
  const auto copy = std::ranges::find_if(
      copies_, [&](const Array& each) { return each.original == &original && each.type == type; });
  return copy == copies_.end() ? original : *copy;
}

void GpuArrays::convert(const Array& from, const Region& values, const Array& to,
                        const Region& place) const {
  inspector_->apply(inspection::Convert{elements_at(pointer_to(values.start), from.type),
                                        elements_at(pointer_to(place.start), to.type)},
                    values.bytes / from.type.bytes);
}

void GpuArrays::update_copies() const {
  for (const Array& copy : copies_) {
    convert(*copy.original, copy.original->source(), copy, copy.source());
    if (copy.texture) copy.texture->update(queue_);
  }
  for (const Array& array : arrays_) {
    if (array.texture) array.texture->update(queue_);
  }
}

void GpuArrays::convert_back(const Array& copy) const {
  convert(copy, copy.data, *copy.original, copy.original->data);
}

void GpuArrays::keep_as_reference() {
  check_for_stray_writes();
  for (const Array& array : arrays_) {
    const std::optional<Fill>& reference = array.argument->reference;
    if (array.is_checked && reference && reference->kind == Fill::Kind::Kernel)
      queue_.copy(array.expected.start, array.data.start, array.data.bytes);
  }
  seal();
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
  inspector_ = std::make_unique<Inspector>(
      queue_, code, most_seals_per_array * (arrays_.size() + copies_.size()));
  update_copies();
  seal();
}

void GpuArrays::reset(const Array& array) const {
  if (array.access != Access::Read)
    queue_.copy(array.data.start, array.initial.start, array.data.bytes);
}

void GpuArrays::seal() {
  sealed_regions_.clear();
  seals_.clear();
  const auto add_seals = [&](const Array& array) {
    const auto add = [&](const Region& region, const char* where) {
      sealed_regions_.push_back(region);
      seals_.push_back({&array, where});
    };
    const auto [start, bytes] = array.data;
    if (bytes == 0) return;
    add({start - margin_bytes, margin_bytes}, "before the start of");
    add({start + bytes, margin_bytes}, "past the end of");
    if (array.access == Access::Read) add(array.data, inside_input);
    for (const GpuMemory* copy : {&array.initial, &array.expected}) {
      if (copy->start != 0) add(*copy, "into the tuner's copy of");
    }
  };
  std::ranges::for_each(arrays_, add_seals);
  std::ranges::for_each(copies_, add_seals);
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
        fmt::format("{} {}", seals_[i].where, in_quotes(seals_[i].array->argument->name)));
  if (!places.empty())
    throw DeviceError(fmt::format("it wrote out of bounds: {}", fmt::join(places, ", ")));
}

/// Kernel Tuner never reads a file's access types, so real files have wrong ones.
bool GpuArrays::allow_written_inputs(std::vector<std::string>& notices) {
  const std::vector<std::size_t> broken = broken_seals();
  const auto is_input = [&](std::size_t i) {
    return std::string_view{seals_[i].where} == inside_input &&
           seals_[i].array->argument->type_parameter.empty();
  };
  if (broken.empty() || !std::ranges::all_of(broken, is_input)) return false;
  const bool has_references = std::ranges::any_of(
      arrays_, [](const Array& array) { return array.argument->reference.has_value(); });
  for (const std::size_t i : broken) {
    Array& array = arrays_[static_cast<std::size_t>(seals_[i].array - arrays_.data())];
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
