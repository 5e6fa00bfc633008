#include <algorithm>

#include "bindings/c/handles.hpp"

using namespace launchfit;
using namespace launchfit::detail;

namespace {

KernelLimits limits_of(const launchfit_limits* given) {
  KernelLimits limits;
  if (given == nullptr) return limits;
  if (std::ranges::count(given->reserved, 0) != std::ssize(given->reserved))
    throw ArgumentError("the limits' reserved members are not 0; start from a struct of zeros");
  if (given->block_multiple != 0) limits.block_multiple = given->block_multiple;
  limits.max_block = given->max_block;
  limits.shared_bytes_per_thread = given->shared_bytes_per_thread;
  if (given->thread_per_item != 0) limits.coverage = Coverage::ThreadPerItem;
  if (given->dimensions != 0) limits.dimensions = given->dimensions;
  limits.cooperative = given->cooperative != 0;
  limits.max_grid = given->max_grid;
  if (given->power_of_two_blocks != 0) limits.power_of_two_blocks = given->power_of_two_blocks > 0;
  return limits;
}

std::optional<LaunchConfiguration> own_sizes_of(const launchfit_limits* given) {
  if (given == nullptr) return std::nullopt;
  const LaunchConfiguration sizes{given->own_grid[0],  given->own_grid[1],  given->own_grid[2],
                                  given->own_block[0], given->own_block[1], given->own_block[2]};
  return sizes == LaunchConfiguration{} ? std::nullopt : std::optional{sizes};
}

void return_kernel(const KernelHandle& handle, const launchfit_kernel** kernel) {
  if (kernel != nullptr) *kernel = reinterpret_cast<const launchfit_kernel*>(handle.target());
}

KernelHandle handle_for(const launchfit_kernel* kernel) {
  return KernelHandle{*reinterpret_cast<const KernelLookup*>(not_null(kernel, "kernel"))};
}

}  // namespace

launchfit_status launchfit_service_create(const char* options, const char* profile,
                                          launchfit_service** service) {
  return status_of([&] {
    not_null(service, "service");
    Options parsed = parse_options(text_or_empty(options));
    parsed.profile = text_or_empty(profile);
    *service = new launchfit_service{std::move(parsed)};
  });
}

void launchfit_service_destroy(launchfit_service* service) { delete service; }

launchfit_status launchfit_initialize_cuda(launchfit_service* service) {
  return status_of([&] { not_null(service, "service")->service.initialize_CUDA(); });
}

launchfit_status launchfit_finalize(launchfit_service* service) {
  return status_of([&] {
    if (!not_null(service, "service")->service.finalize())
      throw SaveError("the sizes could not be saved; the service's warning says why");
  });
}

launchfit_status launchfit_profile(const launchfit_service* service, char** text) {
  return status_of([&] { return_text(not_null(service, "service")->service.profile(), text); });
}

launchfit_status launchfit_digest(const launchfit_service* service, char** text) {
  return status_of([&] { return_text(not_null(service, "service")->service.digest(), text); });
}

launchfit_status launchfit_set_usage(launchfit_service* service, int percent) {
  return status_of([&] { not_null(service, "service")->service.set_usage(percent); });
}

launchfit_status launchfit_add_kernel(launchfit_service* service, const char* tool, int index,
                                      const void* pointer, launchfit_runtime runtime,
                                      const launchfit_limits* limits,
                                      const launchfit_kernel** kernel) {
  return status_of([&] {
    Service& own = not_null(service, "service")->service;
    const auto function = reinterpret_cast<void (*)()>(const_cast<void*>(pointer));
    const std::optional<LaunchConfiguration> sizes = own_sizes_of(limits);
    return_kernel(
        sizes
            ? own.add_kernel(tool, index, function, limits_of(limits), *sizes, runtime_of(runtime))
            : own.add_kernel(tool, index, function, limits_of(limits), runtime_of(runtime)),
        kernel);
  });
}

launchfit_status launchfit_add_function(launchfit_service* service, const char* tool, int index,
                                        CUfunc_st* function, const launchfit_limits* limits,
                                        const launchfit_kernel** kernel) {
  return status_of([&] {
    return_kernel(
        not_null(service, "service")
            ->service.add_function(tool, index, function, limits_of(limits), own_sizes_of(limits)),
        kernel);
  });
}

launchfit_status launchfit_find_kernel(const launchfit_service* service, const char* tool,
                                       int index, const launchfit_kernel** kernel) {
  return status_of([&] {
    return_kernel(not_null(service, "service")->service.find_kernel(tool, index),
                  not_null(kernel, "kernel"));
  });
}

launchfit_status launchfit_lookup(const launchfit_kernel* kernel, int64_t x, int64_t y, int64_t z,
                                  int shared_bytes, launchfit_launch* launch) {
  return status_of([=] {
    *not_null(launch, "launch") = to_c(handle_for(kernel).lookup({x, y, z}, shared_bytes));
  });
}

launchfit_status launchfit_best(const launchfit_kernel* kernel, int64_t x, int64_t y, int64_t z,
                                int shared_bytes, launchfit_launch* launch) {
  return status_of([=] {
    *not_null(launch, "launch") = to_c(handle_for(kernel).best({x, y, z}, shared_bytes));
  });
}

launchfit_status launchfit_run(const launchfit_kernel* kernel, CUstream_st* stream, int64_t x,
                               int64_t y, int64_t z, int shared_bytes,
                               void (*body)(const launchfit_launch* launch, void* user),
                               void* user) {
  return status_of([&] {
    not_null(body, "body");
    handle_for(kernel).launch(stream, {x, y, z}, shared_bytes, [&](const Launch& sizes) {
      const launchfit_launch launch = to_c(sizes);
      body(&launch, user);
    });
  });
}
