#include "kernels/transpose/transpose.hpp"

namespace launchfit {

using namespace detail;

namespace {

void launch_tiles(const CompiledVariant& code, const TransposeShape& shape, const void* input,
                  void* output, CUstream_st* stream) {
  const ProblemSize size = folded_problem(shape).size;
  const auto [across, down, deep] = tile_counts(size, code.variant().parameters);
  code.launch_grid({static_cast<int>(across * down * deep)}, stream, input, output, size.x, size.y,
                   size.z);
}

}  // namespace

void detail::check_shape(const TransposeShape& shape, std::int64_t least) {
  // More than a GPU holds, and too little for the tiles to outnumber a grid's blocks.
  constexpr std::int64_t most_bytes = std::int64_t{1} << 40;
  if (std::ranges::count(transposed_bytes, shape.element_bytes) == 0) {
    throw ArgumentError("transpose: element_bytes is " + std::to_string(shape.element_bytes) +
                        "; it must be 2, 4, 8 or 16");
  }
  require_within("transpose: the permutation", static_cast<int>(shape.permutation), 0, 3);
  std::int64_t room = most_bytes / shape.element_bytes;
  for (const auto& [name, extent] : {std::pair{"transpose: size.x", shape.size.x},
                                     {"transpose: size.y", shape.size.y},
                                     {"transpose: size.z", shape.size.z}}) {
    require_within(name, extent, least, room);
    room /= std::max<std::int64_t>(extent, 1);
  }
}

FamilyJob detail::transpose_job(const VariantCache& cache, const TransposeShape& shape,
                                const void* input, void* output,
                                std::function<std::vector<std::uint16_t>()> expected) {
  FamilyJob job{transpose_space(cache.device(), shape), cache.options().transpose};
  // The model knows more about a shape than its neighbours do.
  job.options.borrow_within = 1;
  stop_by_default(job.options, 5);
  job.checks = {Check::cpu(static_cast<std::uint16_t*>(output),
                           static_cast<std::size_t>(bytes_of(shape) / 2), std::move(expected))};
  job.launch = [=](const CompiledVariant& code, CUstream_st* stream) {
    launch_tiles(code, shape, input, output, stream);
  };
  return job;
}

const KernelChoice& transpose(const KernelLibrary& library, const TransposeShape& shape,
                              const void* input, void* output, CUstream_st* stream) {
  detail::check_shape(shape, 0);
  if (bytes_of(shape) == 0) return no_work;
  require_array("transpose: the input", input, shape.element_bytes);
  require_array("transpose: the output", output, shape.element_bytes);
  require_apart("transpose: the input", output, input, bytes_of(shape));

  VariantCache& cache = library.shelf();
  const VariantCache::Shape key{shape.size.x, shape.size.y, shape.size.z, shape.element_bytes,
                                static_cast<int>(shape.permutation)};
  const ReadyKernel* ready = cache.find(Family::Transpose, key);
  if (ready == nullptr) {
    const FamilyJob job = transpose_job(cache, shape, input, output);
    ready = &cache.add(Family::Transpose, key, job.family, cache.serve_or_predict(job));
  }
  launch_tiles(ready->code, shape, input, output, stream);
  return ready->choice;
}

TuningResult tune(const KernelLibrary& library, const TransposeShape& shape) {
  detail::check_shape(shape, 1);
  const TransposeSample sample{shape};
  const FamilyJob job = transpose_job(library.shelf(), shape, sample.input, sample.output,
                                      [&] { return sample.expected(); });
  return library.shelf().tune(Family::Transpose, job, sample.memory.stream());
}

}  // namespace launchfit
