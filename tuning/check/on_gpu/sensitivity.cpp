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

constexpr const char* allowing = "allowing for rounding";

Count count_of(const RealArray& array) { return array.data.bytes / array.type.bytes; }

/// The usual relative change of an input. Even the smaller perturbation must change every input.
double change_for(const RealArray& output, std::span<const RealArray> inputs) {
  double change = default_tolerance(output.type);
  for (const RealArray& input : inputs)
    change = std::max(change, 2 * Respond::far_factor * epsilon_of(input.type));
  return change;
}

void measure_responses(const Inspector& inspector, const RealArray& output,
                       std::span<const RealArray> inputs, const std::function<void()>& run,
                       CUdeviceptr responses) {
  const GpuQueue& queue = inspector.queue();
  const GpuMemory unperturbed = queue.allocate(output.data.bytes, allowing);
  const GpuMemory near = queue.allocate(output.data.bytes, allowing);
  std::vector<GpuMemory> originals;
  for (const RealArray& input : inputs) {
    originals.push_back(queue.allocate(input.data.bytes, allowing));
    queue.copy(originals.back().start, input.data.start, input.data.bytes);
  }
  const double change = change_for(output, inputs);
  const auto run_perturbed = [&](Count number, Count factor) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double steps = 2 * change / epsilon_of(inputs[i].type) / Respond::far_factor;
      inspector.apply(
          inspection::Perturb{elements_at(pointer_to(originals[i].start), inputs[i].type),
                              pointer_to(inputs[i].data.start), i * perturbations + number / 2,
                              static_cast<Count>(steps), factor, number % 2 == 1},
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
  for (std::size_t i = 0; i < inputs.size(); ++i)
    queue.copy(inputs[i].data.start, originals[i].start, inputs[i].data.bytes);
  queue.wait();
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
  try {
    if (!inputs.empty()) measure_responses(inspector, output, inputs, run, allowances.start);
    queue.read(values.data(), allowances.start, bytes);
  } catch (const OutOfGpuMemory&) {
    std::ranges::fill(values, Coarse{0});
  }

  const double change = change_for(output, inputs);
  const auto for_each_element = [&](const auto& visit) {
    inspector.for_each_piece(
        {expected, output.data.bytes}, output.type,
        [&](const inspection::Elements& piece, std::size_t count, std::size_t first) {
          for (std::size_t i = 0; i < count; ++i)
            visit(value_at(piece, i), inspection::value_of(values[first + i]) / change,
                  values[first + i]);
        });
  };
  CancellationAllowance allowance{output.type};
  for_each_element([&](double value, double sensitivity, Coarse& /*kept*/) {
    allowance.add(value, sensitivity);
  });
  allowance.finish();
  for_each_element([&](double value, double sensitivity, Coarse& kept) {
    kept = inspection::coarse_of(allowance.of(value, sensitivity));
  });
  queue.copy(allowances.start, address_of(values.data()), bytes);
  return allowances;
}

}  // namespace launchfit::detail::inline tuning
