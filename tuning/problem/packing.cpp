#include "tuning/problem/packing.hpp"

#include "tuning/problem/fills.hpp"

namespace launchfit::detail::inline tuning {

namespace {

struct Packed {
  std::vector<std::byte> bytes{};
  std::size_t alignment = 1;

  void pad_to(std::size_t step) { bytes.resize((bytes.size() + step - 1) / step * step); }
};

Packed packed(const Instance& instance, std::size_t position, const Parameters& parameters,
              const AddressOf& address_of) {
  const Argument& argument = instance.problem().arguments[position];
  if (argument.is_array()) {
    const std::uint64_t address = address_of(position);
    const auto bytes = std::as_bytes(std::span{&address, 1});
    return {{bytes.begin(), bytes.end()}, sizeof(address)};
  }
  if (argument.memory == Argument::Memory::Value) {
    const DataType type = type_of(argument, parameters);
    Argument typed = argument;
    typed.type = type.element;
    Packed scalar{std::vector<std::byte>(type.element.bytes * type.lanes), type.alignment};
    fill_piece(instance.problem(), typed, argument.fill, instance.bindings(parameters), 0,
               scalar.bytes);
    return scalar;
  }
  Packed whole;
  for (const std::size_t member : argument.members) {
    const Packed field = packed(instance, member, parameters, address_of);
    whole.pad_to(field.alignment);
    whole.bytes.insert(whole.bytes.end(), field.bytes.begin(), field.bytes.end());
    whole.alignment = std::max(whole.alignment, field.alignment);
  }
  whole.pad_to(whole.alignment);
  return whole;
}

}  // namespace

DataType type_of(const Argument& argument, const Parameters& parameters) {
  const DataType own{argument.type, argument.lanes, argument.alignment};
  if (argument.type_parameter.empty()) return own;
  return type_named(parameters.find(argument.type_parameter)->text()).value_or(own);
}

std::vector<ElementType> element_types_of(const Argument& argument, const Problem& problem) {
  if (argument.type_parameter.empty()) return {argument.type};
  std::vector<ElementType> types;
  for (const Value& value :
       *std::ranges::find(problem.parameters, argument.type_parameter, &Problem::Parameter::name)
            ->values) {
    const ElementType type = type_of(argument, {{argument.type_parameter, value}}).element;
    if (std::ranges::count(types, type) == 0) types.push_back(type);
  }
  return types;
}

std::vector<std::byte> passed_bytes(const Instance& instance, std::size_t position,
                                    const Parameters& parameters, const AddressOf& address_of) {
  return packed(instance, position, parameters, address_of).bytes;
}

}  // namespace launchfit::detail::inline tuning
