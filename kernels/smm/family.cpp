#include "kernels/smm/smm.hpp"

namespace launchfit {

using namespace detail;

namespace {

void check_shape(const SmmShape& shape) {
  require_within("smm: m", shape.m, 1, 64);
  require_within("smm: n", shape.n, 1, 64);
  require_within("smm: k", shape.k, 1, 64);
}

void launch_stack(const CompiledVariant& code, const SmmStack& stack, CUstream_st* stream) {
  const Parameters& parameters = code.variant().parameters;
  code.launch_grid({divide_up(stack.count, products_per_block(parameters))}, stream, stack.triples,
                   stack.count, parameters.get("grouping"), stack.a, stack.b, stack.c);
}

}  // namespace

FamilyJob detail::smm_job(const VariantCache& cache, const SmmShape& shape, const SmmStack& stack,
                          std::size_t c_count, std::function<std::vector<double>()> expected) {
  FamilyJob job{smm_space(cache.device(), shape), cache.options().smm};
  // A neighbour's winner suits its own count of warps, and is no better a guess than the ranking.
  job.options.borrow_within = 1;
  job.checks = {Check::cpu(stack.c, c_count, std::move(expected), {.norm = 1e-13})};
  job.in_place = {{stack.c, c_count}};
  job.launch = [stack](const CompiledVariant& code, CUstream_st* stream) {
    launch_stack(code, stack, stream);
  };
  return job;
}

FamilyJob detail::smm_serving_job(const VariantCache& cache, const SmmShape& shape,
                                  const SmmStack& stack) {
  FamilyJob job = smm_job(cache, shape, stack);
  job.family.ranking = with_variations(job.family.ranking);
  return job;
}

const KernelChoice& smm(const KernelLibrary& library, const SmmShape& shape, const SmmStack& stack,
                        CUstream_st* stream) {
  check_shape(shape);
  require_within("smm: count", stack.count, 0, INT32_MAX);
  if (stack.count == 0) return no_work;
  require_array("smm: triples", stack.triples, sizeof(std::int32_t));
  require_array("smm: a", stack.a, sizeof(double));
  require_array("smm: b", stack.b, sizeof(double));
  require_array("smm: c", stack.c, sizeof(double));

  VariantCache& cache = library.shelf();
  const VariantCache::Shape key{shape.m, shape.n, shape.k};
  const ReadyKernel* ready = cache.find(Family::Smm, key);
  if (ready == nullptr) {
    const FamilyJob job = smm_serving_job(cache, shape, stack);
    ready = &cache.add(Family::Smm, key, job.family, cache.serve_or_predict(job));
  }
  launch_stack(ready->code, stack, stream);
  return ready->choice;
}

TuningResult tune(const KernelLibrary& library, const SmmShape& shape) {
  check_shape(shape);
  const SmmSample sample{shape};
  const FamilyJob job = smm_job(library.shelf(), shape, sample.on_gpu, sample.c.size(),
                                [&] { return sample.expected(); });
  return library.shelf().tune(Family::Smm, job, sample.memory.stream());
}

}  // namespace launchfit
