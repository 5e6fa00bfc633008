#include "tuning/problem/captured_arguments.hpp"

#include <spdlog/fmt/fmt.h>

#include <cstring>

#include "service/device/platform.hpp"
#include "tuning/formats/capture.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using Bytes = std::span<const std::uint8_t>;

std::size_t rounded_up(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

std::uint64_t address_in(Bytes bytes) {
  std::uint64_t address = 0;
  std::memcpy(&address, bytes.data(), std::min(bytes.size(), sizeof(address)));
  return address;
}

[[noreturn]] void refuse_argument(const Argument& argument, const std::string& fault) {
  Located{argument.name, argument.place}.refuse(fault);
}

class CaptureBinder {
 public:
  CaptureBinder(Problem& problem, CapturedLaunch launch)
      : problem_(problem), launch_(std::move(launch)) {}

  void bind(const Located& file) {
    const std::vector<std::size_t> passed = problem_.passed_arguments();
    if (passed.size() != launch_.parameters.size()) {
      file.refuse(fmt::format(
          "{} has {} parameters, and {} arguments are passed; list one for each, in order",
          stable_symbol(launch_.symbol), launch_.parameters.size(), passed.size()));
    }
    for (std::size_t i = 0; i < passed.size(); ++i) {
      Argument& argument = problem_.arguments[passed[i]];
      const Bytes bytes = launch_.parameters[i];
      if (const std::size_t own = size_of(argument); own != bytes.size()) {
        refuse_argument(argument, fmt::format("takes {} bytes, and the captured one {}; correct "
                                              "its type, or give an array an access",
                                              own, bytes.size()));
      }
      bind_passed(argument, bytes);
    }
    for (Argument& argument : problem_.arguments) {
      if (!argument.is_passed()) bind_variable(argument);
    }
  }

 private:
  [[nodiscard]] std::size_t alignment_of(const Argument& argument) const {
    std::size_t alignment = argument.is_array() ? sizeof(std::uint64_t) : argument.alignment;
    for (const std::size_t member : argument.members)
      alignment = std::max(alignment, alignment_of(problem_.arguments[member]));
    return alignment;
  }

  /// As it is passed.
  [[nodiscard]] std::size_t size_of(const Argument& argument) const {
    if (argument.is_array()) return sizeof(std::uint64_t);
    if (argument.members.empty()) return argument.type.bytes * argument.lanes;
    std::size_t end = 0;
    for (const std::size_t member : argument.members)
      end = rounded_up(end, alignment_of(problem_.arguments[member])) +
            size_of(problem_.arguments[member]);
    return rounded_up(end, alignment_of(argument));
  }

  /// Null if the address is in no allocation.
  [[nodiscard]] const CapturedRegion* allocation_at(std::uint64_t address) const {
    const auto found = std::ranges::find_if(launch_.regions, [&](const CapturedRegion& region) {
      return region.variable.empty() && address - region.address < region.bytes;
    });
    return found == launch_.regions.end() ? nullptr : &*found;
  }

  /// The aligned words of `bytes`.
  static std::vector<std::uint64_t> addresses_in(Bytes bytes) {
    std::vector<std::uint64_t> addresses;
    for (; bytes.size() >= sizeof(std::uint64_t); bytes = bytes.subspan(sizeof(std::uint64_t)))
      addresses.push_back(address_in(bytes));
    return addresses;
  }

  void bind_passed(Argument& argument, Bytes bytes) {
    std::size_t offset = 0;
    for (const std::size_t position : argument.members) {
      Argument& member = problem_.arguments[position];
      offset = rounded_up(offset, alignment_of(member));
      if (member.is_field) bind_passed(member, bytes.subspan(offset, size_of(member)));
      offset += size_of(member);
    }
    if (argument.fill.kind != Fill::Kind::Captured && !argument.is_checked) return;
    if (argument.is_array()) {
      bind_pointer(argument, address_in(bytes));
      return;
    }
    if (std::ranges::any_of(addresses_in(bytes),
                            [&](std::uint64_t word) { return allocation_at(word) != nullptr; }))
      refuse_argument(
          argument,
          "holds an address in the capture; give an array an access, or a struct its fields");
    refuse_tuned_type(argument);
    argument.fill.captured = {.passed = {bytes.begin(), bytes.end()}, .bytes = bytes.size()};
  }

  /// An array ends where another argument's begins, since one allocation often holds many.
  void bind_pointer(Argument& argument, std::uint64_t address) {
    const CapturedRegion* const region = allocation_at(address);
    if (region == nullptr)
      refuse_argument(
          argument,
          "points at no captured memory; give it a fill, or pass a null pointer as a uint64");
    std::uint64_t end = region->address + region->bytes;
    for (const std::vector<std::uint8_t>& parameter : launch_.parameters) {
      for (const std::uint64_t other : addresses_in(parameter))
        end = other > address ? std::min(end, other) : end;
    }
    bind_array(argument, *region, address - region->address, end - address);
  }

  void bind_variable(Argument& argument) {
    if (argument.fill.kind != Fill::Kind::Captured && !argument.is_checked) return;
    const auto found = std::ranges::find_if(launch_.regions, [&](const CapturedRegion& region) {
      return ("::" + stable_symbol(region.variable)).ends_with("::" + argument.name);
    });
    if (found == launch_.regions.end())
      refuse_argument(argument,
                      "is no variable of the captured kernel; correct its name, or give it a fill");
    bind_array(argument, *found, 0, found->bytes);
  }

  void bind_array(Argument& argument, const CapturedRegion& region, std::size_t offset,
                  std::size_t own_bytes) const {
    refuse_tuned_type(argument);
    const auto values = [&](const std::vector<std::string>& pieces) {
      return Fill{.kind = Fill::Kind::Captured,
                  .place = argument.place,
                  .captured = {{}, launch_.pieces, pieces, offset, region.bytes - offset}};
    };
    if (argument.fill.kind == Fill::Kind::Captured) argument.fill = values(region.before);
    if (argument.is_checked && !argument.reference && !argument.is_summed)
      argument.reference = values(region.after);
    if (!argument.count)
      argument.count.emplace(
          Located{std::to_string(own_bytes / (argument.type.bytes * argument.lanes)),
                  argument.place},
          problem_.names());
  }

  static void refuse_tuned_type(const Argument& argument) {
    if (!argument.type_parameter.empty())
      refuse_argument(argument, "is captured, so its type cannot be tuned; name the program's");
  }

  Problem& problem_;
  CapturedLaunch launch_;
};

}  // namespace

void take_from_capture(Problem& problem, const Located& capture_file) {
  CapturedLaunch launch;
  try {
    launch = read_capture(problem.file.parent_path() / capture_file.text);
  } catch (const InputError& error) {
    capture_file.refuse(error.what());
  }
  CaptureBinder{problem, std::move(launch)}.bind(capture_file);
}

}  // namespace launchfit::detail::inline tuning
