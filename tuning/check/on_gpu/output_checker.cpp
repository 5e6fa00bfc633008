#include "tuning/check/on_gpu/output_checker.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "support/text.hpp"
#include "tuning/check/cancellation.hpp"
#include "tuning/check/on_gpu/command_check.hpp"
#include "tuning/check/on_gpu/sensitivity.hpp"
#include "tuning/problem/packing.hpp"
#include "tuning/problem/script.hpp"

namespace launchfit::detail::inline tuning {
namespace {

std::size_t count_in(const GpuArrays::Array& array) {
  return array.data.bytes / array.argument->type.bytes;
}

bool is_judged(const GpuArrays::Array& array, bool has_reference) {
  return array.is_checked && array.argument->reference.has_value() == has_reference;
}

double relative_error(const inspection::Tally& tally) {
  return std::sqrt(tally.squared_gaps / (tally.squared_sizes > 0 ? tally.squared_sizes : 1));
}

/// The smallest real number above 0. A narrow type rounds small values by that much.
double least_step_of(const ElementType& type) {
  constexpr inspection::Count lowest_bit = 1;
  return type.kind == ElementType::Kind::Real ? value_at(elements_at(&lowest_bit, type), 0) : 0;
}

/// Wide enough to hold any 64-bit integer exactly.
struct Total {
  long double sum = 0;
  long double sizes = 0;
};

Total total_of(const Inspector& inspector, const Region& array, const ElementType& type) {
  Total total;
  inspector.for_each_piece(
      array, type,
      [&](const inspection::Elements& piece, std::size_t count, std::size_t /*first*/) {
        for (std::size_t i = 0; i < count; ++i) {
          long double value = value_at(piece, i);
          if (!piece.is_real && piece.bytes == sizeof(std::int64_t)) {
            const inspection::Count bits = bits_at(piece, i);
            value = piece.is_signed ? static_cast<long double>(static_cast<std::int64_t>(bits))
                                    : static_cast<long double>(bits);
          }
          total.sum += value;
          total.sizes += std::abs(value);
        }
      });
  return total;
}

}  // namespace

/// Gives why this kernel must not set what is expected, if that is so.
std::optional<std::string> OutputChecker::settle_expected(bool has_reference, bool is_default,
                                                          std::vector<std::string>& notices) {
  const Inspector& inspector = arrays_.inspector();
  std::vector<Array*> open;
  for (Array& array : arrays_.all()) {
    if (!is_judged(array, has_reference) || settled_.contains(&array)) continue;
    open.push_back(&array);
    if (has_reference || is_default ||
        inspector.compare(array.data, array.data.start, array.argument->type, {}).finite ==
            count_in(array))
      continue;
    return fmt::format(
        "it leaves elements of {} unwritten, NaN or infinite, so it cannot stand in "
        "for the default configuration",
        in_quotes(array.argument->name));
  }
  for (Array* array : open) {
    settled_.insert(array);
    if (!has_reference) {
      array->expected = inspector.queue().allocate(array->data.bytes, array->argument->place);
      inspector.queue().copy(array->expected.start, array->data.start, array->data.bytes);
      arrays_.seal();
    }
    if (array->expected_bytes() == array->data.bytes) note_weak_check(*array, notices);
  }
  return std::nullopt;
}

void OutputChecker::note_weak_check(const Array& array, std::vector<std::string>& notices) {
  const Argument& argument = *array.argument;
  const inspection::Tally change =
      arrays_.inspector().compare(array.source(), array.expected.start, argument.type, {});
  if (change.finite == 0 || change.misses == 0) telling_nothing_.insert(&array);
  if (change.finite < count_in(array)) {
    notices.push_back(
        fmt::format("{}: {} of the {} expected values are unwritten, NaN or infinite; check the "
                    "kernel, the sizes and the inputs",
                    argument.place, count_in(array) - change.finite, count_in(array)));
  } else if (change.misses == 0 && (argument.reference || !arrays_.problem().script)) {
    notices.push_back(
        argument.place +
        ": is expected to keep its first values, so a kernel that skips it would pass");
  }
}

OutputChecker::Finding OutputChecker::compare_elements(Array& array) const {
  const Inspector& inspector = arrays_.inspector();
  const Argument& argument = *array.argument;
  const ElementType& type = argument.type;
  const ErrorBounds bounds = argument.bounds.value_or(default_bounds(type));
  const inspection::Tally tally = inspector.compare(
      array.data, array.expected.start, type, bounds, array.allowances.start,
      array.allowances.start == 0 ? 1 : bounds.relative / default_tolerance(type));
  Finding finding;
  if (tally.misses > 0) {
    finding.verdict.fault =
        fmt::format("{} of {} elements of {} are wrong or unwritten; element {} is {}, not {}",
                    tally.misses, count_in(array), in_quotes(argument.name), tally.first_miss,
                    inspector.element_text(array.data.start, type, tally.first_miss),
                    inspector.element_text(array.expected.start, type, tally.first_miss));
    if (!argument.bounds && bounds.relative > 0 && array.allowances.start == 0 &&
        !std::isnan(tally.gaps))
      finding.may_be_rounding = &array;
  } else if (bounds.total && tally.gaps > *bounds.total) {
    finding.verdict.fault = fmt::format("the errors of {} sum to {:.3g}, over the bound of {:.3g}",
                                        in_quotes(argument.name), tally.gaps, *bounds.total);
  } else {
    finding.verdict.error = relative_error(tally);
  }
  return finding;
}

OutputChecker::Finding OutputChecker::compare_sums(const Array& array) {
  const Argument& argument = *array.argument;
  const Total found = total_of(arrays_.inspector(), array.data, argument.type);
  const Total expected =
      total_of(arrays_.inspector(), {array.expected.start, array.expected_bytes()}, argument.type);
  const auto gap = static_cast<double>(std::abs(found.sum - expected.sum));
  // Partial sums may cancel, so by default rounding is reckoned on their sizes.
  const auto known = sizes_of_parts_.find(&array);
  const long double sizes = known != sizes_of_parts_.end() ? known->second : found.sizes;
  const double usual = default_bounds(argument.type).relative * static_cast<double>(sizes);
  const ErrorBounds bounds = argument.bounds.value_or(ErrorBounds{usual});
  const auto [sum, wanted] =
      std::pair{static_cast<double>(found.sum), static_cast<double>(expected.sum)};
  if (inspection::accepts({bounds.total.value_or(bounds.absolute), bounds.relative, false, false},
                          sum, wanted, gap)) {
    sizes_of_parts_.try_emplace(&array, found.sizes);
    return {{.error = gap / (wanted == 0 ? 1 : std::abs(wanted))}};
  }
  return {{.fault = fmt::format(
               "the sum of {} is {}, not {}{}", in_quotes(argument.name), sum, wanted,
               std::isnan(gap) ? "; give it a fill of 0 if not all of it is written" : "")}};
}

OutputChecker::Finding OutputChecker::compare_by_command(Array& array) {
  const Inspector& inspector = arrays_.inspector();
  const std::pair values{&array, inspector.checksums({&array.data, 1}).front()};
  if (!passed_.contains(values)) {
    on_command_(true);
    auto fault = command_fault(inspector, array, arrays_.problem().file.parent_path());
    on_command_(false);
    if (fault) {
      // A kernel that the command refuses must not set what is expected.
      if (!trusted_ && !array.argument->reference) settled_.erase(&array);
      return {{.fault = std::move(fault)}};
    }
    passed_.insert(values);
  }
  const inspection::Tally tally =
      inspector.compare(array.data, array.expected.start, array.type, {});
  return {{.error = relative_error(tally)}};
}

std::optional<std::string> OutputChecker::fault_by_script() {
  const Script* const script = arrays_.problem().script.get();
  if (script == nullptr || script->verify.empty()) return std::nullopt;
  std::vector<Region> outputs;
  outputs.reserve(script->outputs.size());
  for (const std::size_t position : script->outputs)
    outputs.push_back(arrays_.all()[position].data);
  std::vector<inspection::Count> sums = arrays_.inspector().checksums(outputs);
  if (passed_by_script_.contains(sums)) return std::nullopt;
  on_command_(true);
  std::optional<std::string> fault = script_fault(arrays_);
  on_command_(false);
  if (!fault) passed_by_script_.insert(std::move(sums));
  return fault;
}

void OutputChecker::set_types(const Parameters& parameters) {
  coarsest_ = {};
  for (const Array& array : arrays_.all()) {
    if (array.argument->type_parameter.empty()) continue;
    const ElementType type = type_of(*array.argument, parameters).element;
    coarsest_ = {std::max(coarsest_.absolute, type == array.type ? 0 : least_step_of(type)),
                 std::max(coarsest_.relative, default_tolerance(type))};
  }
}

ErrorBounds OutputChecker::default_bounds(const ElementType& type) const {
  if (type.kind != ElementType::Kind::Real) return {};
  return {std::max(coarsest_.absolute, type.fraction_bits == 0 ? 0 : least_step_of(type)),
          std::max(coarsest_.relative, default_tolerance(type))};
}

OutputChecker::Finding OutputChecker::compare_all(bool has_reference) {
  Finding all;
  for (Array& array : arrays_.all()) {
    if (!is_judged(array, has_reference)) continue;
    const Argument& argument = *array.argument;
    Finding finding;
    if (argument.command.empty()) {
      finding = argument.is_summed ? compare_sums(array) : compare_elements(array);
    } else {
      finding = compare_by_command(array);
    }
    if (finding.verdict.fault) return finding;
    if (!telling_nothing_.contains(&array))
      all.verdict.error = std::max(all.verdict.error, finding.verdict.error);
  }
  return all;
}

void OutputChecker::allow_for_rounding(Array& array, const Run& run) {
  std::vector<RealArray> inputs;
  for (const Array& input : arrays_.all()) {
    const Argument& argument = *input.argument;
    // FP8 has no step that is small.
    if (input.data.bytes > 0 && argument.type.kind == ElementType::Kind::Real &&
        argument.type.bytes > 1 && input.access != GpuArrays::Access::Write &&
        argument.fill.kind != Fill::Kind::Poison)
      inputs.push_back({input.source(), argument.type});
  }
  try {
    array.allowances = measure_allowances(arrays_.inspector(), {array.data, array.argument->type},
                                          array.expected.start, inputs, run);
    arrays_.update_copies();
    arrays_.check_for_stray_writes();
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format(
        "{} differs, and the trial with slightly changed inputs that tells rounding from a fault "
        "failed ({}); give that output a tolerance",
        in_quotes(array.argument->name), error.what()));
  }
}

OutputVerdict OutputChecker::compare_allowing(bool has_reference, const Run& run) {
  Finding finding = compare_all(has_reference);
  while (finding.may_be_rounding != nullptr) {
    Array& array = *finding.may_be_rounding;
    // These very values are judged again. A kernel with a race must not get a second chance.
    std::vector<std::byte> found(array.data.bytes);
    arrays_.inspector().queue().read(found.data(), array.data.start, found.size());
    allow_for_rounding(array, trusted_ ? trusted_ : run);
    run();
    arrays_.inspector().queue().copy(array.data.start, address_of(found.data()), found.size());
    finding = compare_all(has_reference);
  }
  return finding.verdict;
}

OutputVerdict OutputChecker::judge(const Run& run, bool is_default,
                                   std::vector<std::string>& notices) {
  run();
  if (!std::exchange(has_run_, true) && is_default && arrays_.allow_written_inputs(notices)) run();
  arrays_.check_for_stray_writes();
  if (auto fault = fault_by_script()) return {.fault = std::move(fault), .misses_reference = true};
  OutputVerdict all;
  // References come first, so that a kernel that fails one sets no other output's values.
  for (const bool has_reference : {true, false}) {
    OutputVerdict verdict{.fault = settle_expected(has_reference, is_default, notices)};
    if (!verdict.fault) verdict = compare_allowing(has_reference, run);
    all.error = std::max(all.error, verdict.error);
    if (!verdict.fault) continue;
    verdict.misses_reference = has_reference;
    // What a wrong kernel showed of rounding must not excuse others.
    for (Array& array : arrays_.all()) {
      if (!trusted_) array.allowances = {};
    }
    return verdict;
  }
  if (!trusted_) trusted_ = run;
  return all;
}

std::optional<std::string> OutputChecker::fault_after(const Run& run) {
  run();
  arrays_.check_for_stray_writes();
  for (const bool has_reference : {true, false}) {
    if (auto fault = compare_allowing(has_reference, run).fault) return fault;
  }
  return fault_by_script();
}

OutputChecks OutputChecker::checks() const {
  OutputChecks all;
  for (const Array& array : arrays_.all()) {
    if (array.access == GpuArrays::Access::Read) continue;
    const Argument& argument = *array.argument;
    const char* against = argument.reference ? checked_by_reference : checked_by_default;
    if (!array.is_checked || telling_nothing_.contains(&array)) against = checked_by_nothing;
    all[(argument.is_summed ? "sum of " : "") + argument.name +
        (argument.command.empty() ? "" : " by its command")] = against;
  }
  return all;
}

}  // namespace launchfit::detail::inline tuning
