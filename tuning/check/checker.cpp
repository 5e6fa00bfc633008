#include "tuning/check/checker.hpp"

#include <spdlog/fmt/fmt.h>

#include <bit>

#include "support/files.hpp"
#include "tuning/formats/array_file.hpp"

namespace launchfit::detail::inline tuning {
namespace {

std::size_t count_of(const Expectation& rule) { return rule.output.bytes / rule.type.bytes; }

HostArray read_values(const std::filesystem::path& file, const Expectation& rule) {
  const StoredValues stored = locate_values(file, rule.type);
  if (stored.bytes != rule.output.bytes) {
    throw InputError(fmt::format("{}: {}, and the output has {}; give {} values of {} bytes each",
                                 file.string(), stored.description, rule.output.bytes,
                                 count_of(rule), rule.type.bytes));
  }
  const auto bytes =
      std::make_shared<std::string>(read_file(file, ((stored.offset + stored.bytes) >> 20U) + 1));
  bytes->erase(0, stored.offset);
  return {rule.type, {bytes, bytes->data()}, count_of(rule)};
}

/// Integers have no NaN, so each is put half its type's range away from the right value.
std::vector<std::byte> poison_for(const HostArray& expected) {
  static_assert(std::endian::native == std::endian::little);
  if (expected.type.kind == ElementType::Kind::Real) return {};
  const auto* const first = static_cast<const std::byte*>(expected.data.get());
  std::vector<std::byte> poison(first, first + expected.count * expected.type.bytes);
  for (std::size_t top = expected.type.bytes - 1; top < poison.size(); top += expected.type.bytes) {
    poison[top] ^= std::byte{0x80};
  }
  return poison;
}

}  // namespace

Checker::Checker(const TuningProblem& problem, IMeasurementBackend& backend)
    : problem_(problem), backend_(backend) {
  for (const Check& check : problem.checks) {
    const Expectation& rule = check.expectation();
    outputs_.emplace_back(rule);
    backend_.read(rule.output, outputs_.back().original.data());
  }
}

void Checker::prepare(const std::function<LaunchCall(const Parameters&)>& call_of) {
  // CPU functions come first, while the buffers that they may read are as the caller left them.
  for (const bool runs_on_gpu : {false, true}) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      Output& output = outputs_[i];
      if (std::holds_alternative<Parameters>(output.rule.source) != runs_on_gpu) continue;
      output.expected = expected_of(output, call_of);
      if (output.expected.count != count_of(output.rule)) {
        throw ArgumentError(
            fmt::format("check {} expects {} values of an output of {}; make them agree", i,
                        output.expected.count, count_of(output.rule)));
      }
      if (const auto fault = compare(output.expected, output.expected, {}).fault) {
        throw ArgumentError(
            fmt::format("check {}: nothing could pass, since in the reference itself {}; "
                        "correct it, or check fewer elements",
                        i, *fault));
      }
      output.poison = poison_for(output.expected);
    }
  }
}

HostArray Checker::expected_of(const Output& output,
                               const std::function<LaunchCall(const Parameters&)>& call_of) {
  const auto& source = output.rule.source;
  if (const auto* file = std::get_if<std::filesystem::path>(&source))
    return read_values(*file, output.rule);
  const auto* const reference = std::get_if<Parameters>(&source);
  if (reference == nullptr) return std::get<std::function<HostArray()>>(source)();
  try {
    reset();
    backend_.run(call_of(*reference));
  } catch (const CandidateFailure& failure) {
    throw TuningError(fmt::format("the reference configuration {} failed: {}; choose one that runs",
                                  reference->text(), failure.what()));
  }
  return read(output, std::make_shared<std::vector<std::byte>>());
}

HostArray Checker::read(const Output& output, const HostBytes& bytes) {
  bytes->resize(output.rule.output.bytes);
  backend_.read(output.rule.output, bytes->data());
  return {output.rule.type, {bytes, bytes->data()}, count_of(output.rule)};
}

void Checker::reset() {
  for (const Buffer& buffer : problem_.scratch) backend_.write(buffer, nullptr);
  for (const Output& output : outputs_) {
    backend_.write(output.rule.output, output.poison.empty() ? nullptr : output.poison.data());
  }
  // Last, since an output may be an input too.
  backend_.restore_in_place();
}

Verdict Checker::judge() {
  Verdict all;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Output& output = outputs_[i];
    const Verdict verdict =
        compare(read(output, output.latest), output.expected, output.rule.tolerance);
    all.error = std::max(all.error, verdict.error);
    if (verdict.fault && !all.fault) all.fault = fmt::format("check {}: {}", i, *verdict.fault);
  }
  return all;
}

OutputChecks Checker::checks() const {
  OutputChecks all;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    all[fmt::format("check {}", i)] = std::holds_alternative<Parameters>(outputs_[i].rule.source)
                                          ? checked_by_configuration
                                          : checked_by_reference;
  }
  return all;
}

void Checker::put_back() {
  for (const Output& output : outputs_) backend_.write(output.rule.output, output.original.data());
  backend_.restore_in_place();
}

}  // namespace launchfit::detail::inline tuning
