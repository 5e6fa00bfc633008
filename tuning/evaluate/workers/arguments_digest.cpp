#include "tuning/evaluate/workers/arguments_digest.hpp"

#include <spdlog/fmt/fmt.h>

#include "profiles/src/variants.hpp"
#include "support/join.hpp"
#include "tuning/check/on_gpu/texture_layout.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/problem/fills.hpp"
#include "tuning/problem/packing.hpp"
#include "tuning/problem/script.hpp"

namespace launchfit::detail::inline tuning {

namespace {

std::string describe_fill(const Fill& fill) {
  if (const CapturedValues& values = fill.captured; fill.kind == Fill::Kind::Captured)
    return fmt::format("captured {} {} {};", fmt::join(values.passed, " "),
                       fmt::join(values.pieces, " "), values.offset);
  return fmt::format("{} {} {} {};", static_cast<int>(fill.kind),
                     fill.amount ? fill.amount->canonical() : "", fill.seed,
                     fill.kind == Fill::Kind::File ? digest_of_file(fill.file) : "");
}

/// Empty for an argument that uses none of these.
std::string describe_additions(const Argument& argument, const Instance& instance) {
  std::string text = argument.is_summed ? " sum" : "";
  if (argument.type.fraction_bits != 0)
    text += fmt::format(" fraction {}", argument.type.fraction_bits);
  if (!argument.type_parameter.empty()) text += " as " + argument.type_parameter;
  for (const std::string& word : argument.command) {
    // A script beside the problem counts by its content.
    const std::filesystem::path file = instance.problem().file.parent_path() / word;
    std::error_code unknown;
    const bool is_script =
        !word.starts_with('/') && std::filesystem::is_regular_file(file, unknown);
    text += fmt::format(" command {} {}", word, is_script ? digest_of_file(file) : "");
  }
  if (!argument.texture) return text;
  for (const ElementType& type : element_types_of(argument, instance.problem())) {
    const auto [format, channels, extents, sampling] = texture_layout(argument, type, instance);
    text += fmt::format(" texture {} {} {} {}", fmt::join(extents, " "),
                        static_cast<int>(sampling.addressMode[0]),
                        static_cast<int>(sampling.filterMode), sampling.flags);
  }
  return text;
}

std::string describe_fills(const Argument& argument, const Instance& instance,
                           const Parameters& example) {
  const bool is_scalar = argument.memory == Argument::Memory::Value;
  std::string text;
  for (const std::optional<Fill>& fill : {std::optional{argument.fill}, argument.reference}) {
    if (!fill) continue;
    // Scripts draw new random inputs in each run, and must still go on from their journal.
    if (is_scalar || !instance.problem().script) text += describe_fill(*fill);
    if (fill->kind == Fill::Kind::Kernel) continue;
    // Most mistakes show in the first element, and so with no GPU.
    std::vector<std::byte> first(argument.type.bytes);
    fill_piece(instance.problem(), argument, *fill,
               is_scalar ? instance.bindings(example) : instance.shared_bindings(), 0, first);
  }
  return text;
}

}  // namespace

std::string describe_arguments(const Instance& instance, const Parameters& example,
                               bool checks_outputs) {
  std::string text = fmt::format("{} {}\n", size_text(instance.size()), checks_outputs);
  if (const auto& script = instance.problem().script)
    text += fmt::format("verifies {}\n", fmt::join(script->outputs, " "));
  const bool has_stored_reference =
      std::ranges::any_of(instance.problem().arguments, [](const Argument& argument) {
        return argument.reference && argument.reference->kind == Fill::Kind::File;
      });
  for (Argument argument : instance.problem().arguments) {
    if (!checks_outputs) argument.reference.reset();
    if (argument.memory == Argument::Memory::Struct) {
      text += fmt::format("{} {{{}}}\n", argument.name, fmt::join(argument.members, " "));
      continue;
    }
    const std::size_t bytes = bytes_of(argument, instance);
    text +=
        fmt::format("{} {} {} {} {} {} {} ", argument.name, static_cast<int>(argument.type.kind),
                    argument.type.bytes, bytes, static_cast<int>(argument.memory),
                    static_cast<int>(argument.access), argument.is_checked);
    text += describe_fills(argument, instance, example);
    if (const std::optional<ErrorBounds>& bounds = argument.bounds)
      text += fmt::format("{:.9e} {:.9e} {:.9e}", bounds->absolute, bounds->relative,
                          bounds->total.value_or(-1));
    text += describe_additions(argument, instance);
    // Earlier releases drew other values, which no stored reference matched.
    if (argument.fill.is_seeded_as_in_ktt && has_stored_reference) text += " ktt";
    text += "\n";
  }
  return text;
}

}  // namespace launchfit::detail::inline tuning
