#include "tuning/check/on_gpu/sensitivity.hpp"

#include <algorithm>
#include <cmath>

#include "tuning/check/cancellation.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using inspection::Coarse;
using inspection::Count;
using inspection::Respond;

/// They come in mirrored pairs, so that one of each pair moves an output that is clamped at zero.
constexpr Count perturbations = 8;

/// An output that moves when so few inputs do has some dozens of terms or more.
constexpr Count sparse_one_in = 32;

constexpr const char* allowing = "allowing for rounding";

Count count_of(const RealArray& array) { return array.data.bytes / array.type.bytes; }

/// The usual relative change of an input. Even the smaller perturbation must change every input.
double change_for(const RealArray& output, std::span<const RealArray> inputs) {
  double change = default_tolerance(output.type);
  for (const RealArray& input : inputs)
    change = std::max(change, 2 * Respond::far_factor * epsilon_of(input.type));
  return change;
}

/// Which elements differ from those at `before`.
std::vector<bool> moved_since(const Inspector& inspector, const RealArray& output,
                              CUdeviceptr before) {
  std::vector<bool> moved;
  std::vector<std::byte> earlier;
  inspector.for_each_piece(
      output.data, output.type,
      [&](const inspection::Elements& piece, std::size_t count, std::size_t first) {
        earlier.resize(count * output.type.bytes);
        inspector.queue().read(earlier.data(), before + first * output.type.bytes, earlier.size());
        for (std::size_t i = 0; i < count; ++i)
          moved.push_back(bits_at(piece, i) !=
                          bits_at(elements_at(earlier.data(), output.type), i));
      });
  return moved;
}

/// Gives which elements have many terms.
std::vector<bool> measure_responses(const Inspector& inspector, const RealArray& output,
                                    std::span<const RealArray> inputs,
                                    const std::function<void()>& run, CUdeviceptr responses) {
  const GpuQueue& queue = inspector.queue();
  const GpuMemory unperturbed = queue.allocate(output.data.bytes, allowing);
  const GpuMemory near = queue.allocate(output.data.bytes, allowing);
  std::vector<GpuMemory> originals;
  for (const RealArray& input : inputs) {
    originals.push_back(queue.allocate(input.data.bytes, allowing));
    queue.copy(originals.back().start, input.data.start, input.data.bytes);
  }
  const double change = change_for(output, inputs);
  const auto run_perturbed = [&](Count number, Count factor, Count one_in = 1) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double steps = 2 * change / epsilon_of(inputs[i].type) / Respond::far_factor;
      inspector.apply(
          inspection::Perturb{elements_at(pointer_to(originals[i].start), inputs[i].type),
                              pointer_to(inputs[i].data.start), i * perturbations + number / 2,
                              static_cast<Count>(steps), factor, number % 2 == 1,
                              number >= perturbations / 2, one_in},
          count_of(inputs[i]));
    }
    run();
  };

  run();
  queue.copy(unperturbed.start, output.data.start, output.data.bytes);
  for (Count number = 0; number < perturbations; ++number) {
    run_perturbed(number, 1);
    queue.copy(near.start, output.data.start, output.data.bytes);
    run_perturbed(number, Respond::far_factor);
    inspector.apply(
        Respond{elements_at(pointer_to(output.data.start), output.type), pointer_to(near.start),
                pointer_to(unperturbed.start), pointer_to<Coarse>(responses)},
        count_of(output));
  }
  run_perturbed(0, Respond::far_factor, sparse_one_in);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    queue.copy(inputs[i].data.start, originals[i].start, inputs[i].data.bytes);
  return moved_since(inspector, output, unperturbed.start);
}

}  // namespace

GpuMemory measure_allowances(const Inspector& inspector, const RealArray& output,
                             CUdeviceptr expected, std::span<const RealArray> inputs,
                             const std::function<void()>& run) {
  const GpuQueue& queue = inspector.queue();
  std::vector<Coarse> values(count_of(output));
  const std::size_t bytes = std::span{values}.size_bytes();
  GpuMemory allowances = queue.allocate(bytes, allowing);
  queue.fill(allowances.start, 0, bytes);
  std::vector<bool> has_many_terms(values.size());
  try {
    if (!inputs.empty())
      has_many_terms = measure_responses(inspector, output, inputs, run, allowances.start);
    queue.read(values.data(), allowances.start, bytes);
  } catch (const OutOfGpuMemory&) {
    std::ranges::fill(values, Coarse{0});
  }

  const double change = change_for(output, inputs);
  const auto for_each_element = [&](const auto& visit) {
    const auto visit_piece = [&](const inspection::Elements& piece, std::size_t count,
                                 std::size_t first) {
      for (std::size_t i = first; i < first + count; ++i)
        visit(i, {value_at(piece, i - first), inspection::value_of(values[i]) / change,
                  has_many_terms[i]});
    };
    inspector.for_each_piece({expected, output.data.bytes}, output.type, visit_piece);
  };
  CancellationAllowance allowance{output.type};
  for_each_element(
      [&](std::size_t /*i*/, const ElementEvidence& element) { allowance.add(element); });
  allowance.finish();
  for_each_element([&](std::size_t i, const ElementEvidence& element) {
    values[i] = inspection::coarse_of(allowance.of(element));
  });
  queue.copy(allowances.start, address_of(values.data()), bytes);
  return allowances;
}

}  // namespace launchfit::detail::inline tuning
