#include <launchfit/source_kernel.hpp>
#include "bindings/c/handles.hpp"

using namespace launchfit;
using namespace launchfit::detail;

struct launchfit_source {
  SourceKernel source;
};

struct launchfit_compiled {
  std::vector<CompiledVariant> kernels;
};

namespace {

const CompiledVariant& kernel_at(const launchfit_compiled* compiled, std::size_t position) {
  const std::vector<CompiledVariant>& kernels = not_null(compiled, "compiled")->kernels;
  if (position < kernels.size()) return kernels[position];
  throw ArgumentError("the position is " + std::to_string(position) + "; it must be from 0 to " +
                      std::to_string(kernels.size() - 1));
}

}  // namespace

launchfit_status launchfit_source_open(const char* problem_file, launchfit_source** source) {
  return status_of([&] {
    not_null(source, "source");
    *source = new launchfit_source{SourceKernel{not_null(problem_file, "problem_file")}};
  });
}

void launchfit_source_destroy(launchfit_source* source) { delete source; }

launchfit_status launchfit_source_tune(const launchfit_source* source, launchfit_service* service,
                                       int64_t x, int64_t y, int64_t z, const char* journal,
                                       const char* worker) {
  return status_of([&] {
    const TuningResult result =
        not_null(source, "source")
            ->source.tune(not_null(service, "service")->service, {x, y, z},
                          {.journal = text_or_empty(journal), .worker = text_or_empty(worker)});
    std::ignore = result.best();  // Throws if nothing won.
  });
}

launchfit_status launchfit_source_compile(const launchfit_source* source,
                                          const launchfit_service* service, int64_t x, int64_t y,
                                          int64_t z, launchfit_compiled** compiled) {
  return status_of([&] {
    not_null(compiled, "compiled");
    *compiled = new launchfit_compiled{
        not_null(source, "source")
            ->source.sequence_for(not_null(service, "service")->service, {x, y, z})};
  });
}

void launchfit_compiled_destroy(launchfit_compiled* compiled) { delete compiled; }

launchfit_status launchfit_compiled_variant(const launchfit_compiled* compiled, size_t position,
                                            const launchfit_variant** variant) {
  return status_of(
      [&] { *not_null(variant, "variant") = to_c(kernel_at(compiled, position).variant()); });
}

launchfit_status launchfit_compiled_launch(const launchfit_compiled* compiled, size_t position,
                                           CUstream_st* stream, void* const* arguments,
                                           const size_t* bytes, size_t count) {
  return status_of([&] {
    const CompiledVariant& kernel = kernel_at(compiled, position);
    std::vector<KernelArgument> all(count);
    for (std::size_t i = 0; i < count; ++i)
      all[i] = {not_null(not_null(arguments, "arguments")[i], "arguments[i]"),
                not_null(bytes, "bytes")[i]};
    const Launch& sizes = kernel.variant().launch;
    kernel.launch_checked({sizes.grid_x, sizes.grid_y, sizes.grid_z}, stream, all.data(), count);
  });
}

launchfit_status launchfit_compiled_set_constant(const launchfit_compiled* compiled,
                                                 CUstream_st* stream, const char* name,
                                                 const void* data, size_t bytes) {
  return status_of([&] {
    kernel_at(compiled, 0)
        .set_constant(stream, not_null(name, "name"), not_null(data, "data"), bytes);
  });
}
