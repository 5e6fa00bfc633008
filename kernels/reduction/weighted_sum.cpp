#include "kernels/reduction/weighted_sum.hpp"

#include <algorithm>

#include "kernels/reduction/kernels.hpp"

namespace launchfit::reduction {
namespace {

Accumulator accumulator_of(const Parameters& parameters) {
  const auto name = parameters.get<std::string>("accumulator");
  if (name == "compensated") return Accumulator::Compensated;
  return name == "double" ? Accumulator::Double : Accumulator::Float;
}

const void* partial_kernel_of(const Parameters& parameters) {
  return partial_kernel(accumulator_of(parameters), parameters.get<bool>("fused"),
                        parameters.get("width"));
}

int blocks_for(std::int64_t count, int per_block) {
  return static_cast<int>(std::max<std::int64_t>(1, (count + per_block - 1) / per_block));
}

void run(const void* kernel, int grid, int block, Stage stage, cudaStream_t stream) {
  if (stage.total != nullptr && grid > 1) {
    cudart::check(cudaMemsetAsync(stage.total, 0, sizeof *stage.total, stream), "zeroing the sum");
  }
  cudart::launch(kernel, grid, block, &stage, false, stream);
}

const float* upload(cudart::Memory& memory, const std::vector<float>& values) {
  auto* const copy = memory.allocate<float>(values.size());
  cudart::check(
      cudaMemcpy(copy, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice),
      "copying the terms");
  return copy;
}

}  // namespace

std::byte* WeightedSum::Scratch::reserve(std::size_t wanted) {
  if (wanted > bytes) {
    *this = {};
    data = memory.allocate<std::byte>(wanted);
    bytes = wanted;
  }
  return data;
}

WeightedSum::WeightedSum(const Terms& terms)
    : terms_(terms),
      count_(std::ssize(terms.values)),
      values_(upload(memory_, terms.values)),
      weights_(upload(memory_, terms.weights)),
      total_(memory_.allocate<double>(1)) {
  int device = 0;
  cudart::check(cudaGetDevice(&device), "finding the GPU");
  cudart::check(cudaDeviceGetAttribute(&sm_count_, cudaDevAttrMultiProcessorCount, device),
                "counting SMs");
  cudart::check(cudaMemset(total_, 0, sizeof *total_), "zeroing the sum");
  cudart::check(cudaStreamSynchronize(nullptr), "copying the terms");
}

void WeightedSum::add_product_parameters(Space& space, const OnlyIf& condition) {
  space.add("product_block", {256, 128, 512, 1024}, condition);
}

void WeightedSum::add_partial_parameters(Space& space) {
  space.add("block", {256, 64, 128, 512, 1024})
      .add("width", {1, 2, 4})
      .add("blocks_per_sm", {8, 1, 2, 4, 16, 32, 64, 128});
}

void WeightedSum::add_finish_parameters(Space& space, std::vector<Value> finishes) {
  const OnlyIf has_a_pass{"finish", {"passes", "atomic_pass"}};
  space.add("finish", std::move(finishes))
      .add("pass_block", {256, 32, 1024}, has_a_pass)
      .add("pass_items", {4, 1, 16}, has_a_pass);
}

Geometry WeightedSum::geometry(const Parameters& parameters) const {
  const int block = parameters.get("block");
  return {.block = {block},
          .kernel = KernelPointer{partial_kernel_of(parameters)},
          .items_per_block = Extent{block * parameters.get("width")},
          .max_grid = Extent{sm_count_ * parameters.get("blocks_per_sm")}};
}

TuningProblem WeightedSum::problem(double error_bound) {
  Space space;
  space.add("accumulator", {"compensated", "double", "float"}).add("fused", {false, true});
  add_product_parameters(space, {"fused", {false}});
  add_partial_parameters(space);
  add_finish_parameters(space, {"passes", "atomic_pass", "atomic"});
  const auto reference = [this] { return std::vector{reference_sum(terms_)}; };
  return {
      .space = space,
      .launch = [this](const Variant& variant, cudaStream_t stream) { launch(variant, stream); },
      .geometry = [this](const Parameters& parameters) { return geometry(parameters); },
      .size = size(),
      .checks = {Check::cpu(total_, 1, reference, {.relative = error_bound})},
      .name = "WeightedSum"};
}

void WeightedSum::launch(const Variant& variant, cudaStream_t stream) {
  multiply(variant.parameters, stream);
  sum_terms(variant, stream);
  finish(variant.parameters, variant.launch.grid_x, stream);
}

void WeightedSum::multiply(const Parameters& parameters, cudaStream_t stream) {
  if (parameters.get<bool>("fused")) return;
  const Accumulator accumulator = accumulator_of(parameters);
  const int block = parameters.get("product_block");
  void* const products =
      workspaces_[stream].products.reserve(terms_.values.size() * product_bytes(accumulator));
  run(product_kernel(accumulator), blocks_for(count_, block), block,
      {values_, weights_, count_, products}, stream);
}

void WeightedSum::sum_terms(const Variant& variant, cudaStream_t stream) {
  const auto& [parameters, sizes] = variant;
  const Accumulator accumulator = accumulator_of(parameters);
  Workspace& workspace = workspaces_[stream];
  Stage stage{values_, weights_, count_};
  if (!parameters.get<bool>("fused")) {
    stage.input = workspace.products.reserve(terms_.values.size() * product_bytes(accumulator));
  }
  if (parameters.get<std::string>("finish") == "atomic") {
    stage.total = total_;
  } else {
    // Twice the partial sums is room for every pass's too.
    stage.output = workspace.partials.reserve(2 * static_cast<std::size_t>(sizes.grid_x) *
                                              partial_bytes(accumulator));
  }
  run(partial_kernel_of(parameters), sizes.grid_x, sizes.block_x, stage, stream);
}

void WeightedSum::finish(const Parameters& parameters, int partials, cudaStream_t stream) {
  const auto way = parameters.get<std::string>("finish");
  if (way == "atomic") return;
  const Accumulator accumulator = accumulator_of(parameters);
  const std::size_t bytes = partial_bytes(accumulator);
  const int block = parameters.get("pass_block");
  std::byte* input =
      workspaces_[stream].partials.reserve(2 * static_cast<std::size_t>(partials) * bytes);
  for (bool is_last = false; !is_last;) {
    const int grid = blocks_for(partials, block * parameters.get("pass_items"));
    is_last = grid == 1 || way == "atomic_pass";
    std::byte* const output = input + static_cast<std::size_t>(partials) * bytes;
    run(pass_kernel(accumulator), grid, block,
        {input, nullptr, partials, output, is_last ? total_ : nullptr}, stream);
    input = output;
    partials = grid;
  }
}

double WeightedSum::total(cudaStream_t stream) const {
  double sum = 0;
  cudart::check(cudaMemcpyAsync(&sum, total_, sizeof sum, cudaMemcpyDeviceToHost, stream),
                "reading the sum");
  cudart::check(cudaStreamSynchronize(stream), "reading the sum");
  return sum;
}

}  // namespace launchfit::reduction
