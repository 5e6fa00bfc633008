#include <launchfit/service.hpp>
#include "bindings/python/native/parts.hpp"
#include "profiles/src/bands.hpp"

namespace launchfit::detail::inline bindings {
namespace {

using namespace nb::literals;

template <Launch (KernelHandle::*Ask)(const ProblemSize&, int) const>
Launch answer_of(const KernelHandle& kernel, nb::handle size, int shared_bytes) {
  const ProblemSize items = problem_size_of(size);
  const nb::gil_scoped_release released;
  return (kernel.*Ask)(items, shared_bytes);
}

void bind_kernel(nb::module_& module) {
  nb::class_<Launch>(module, "Launch", "The sizes of one launch, and where they came from.")
      .def_prop_ro(
          "grid",
          [](const Launch& sizes) {
            return nb::make_tuple(sizes.grid_x, sizes.grid_y, sizes.grid_z);
          },
          "Blocks along x, y and z.")
      .def_prop_ro(
          "block",
          [](const Launch& sizes) {
            return nb::make_tuple(sizes.block_x, sizes.block_y, sizes.block_z);
          },
          "Threads of a block along x, y and z.")
      .def_ro("shared_bytes", &Launch::shared_bytes, "The dynamic shared memory to launch with.")
      .def_prop_ro(
          "origin", [](const Launch& sizes) { return to_string(sizes.origin); },
          "Such as `occupancy`, `learned` or `file`.")
      .def("__repr__", [](const Launch& sizes) {
        return "<Launch " + profiles::describe(sizes) + ", " + to_string(sizes.origin) + ">";
      });

  nb::class_<KernelHandle>(module, "Kernel", "A registered kernel. Any thread may use it.")
      .def("lookup", answer_of<&KernelHandle::lookup>, "size"_a = nb::none(), "shared_bytes"_a = 0,
           "A legal launch. While the kernel is being learned, it may be a candidate.")
      .def("best", answer_of<&KernelHandle::best>, "size"_a = nb::none(), "shared_bytes"_a = 0,
           "The fastest launch known so far, for sizes that will be kept, as in a graph.");
}

KernelHandle add_function(Service& service, const std::string& tool, int index,
                          std::uintptr_t function, nb::handle /*owner*/, const KernelLimits& limits,
                          const std::optional<std::array<int, 6>>& own) {
  std::optional<LaunchConfiguration> sizes;
  if (own)
    sizes = std::apply([](auto... extents) { return LaunchConfiguration{extents...}; }, *own);
  return service.add_function(tool, index, pointer_at<CUfunc_st>(function), limits, sizes);
}

}  // namespace

void bind_service(nb::module_& module) {
  bind_kernel(module);
  nb::class_<KernelLimits>(module, "Limits")
      .def("__init__", [](KernelLimits* limits, int block_multiple, int max_block,
                          int shared_bytes_per_thread, bool has_thread_per_item, int dimensions,
                          bool cooperative, int max_grid, std::optional<bool> power_of_two_blocks) {
        new (limits)
            KernelLimits{block_multiple,
                         max_block,
                         shared_bytes_per_thread,
                         has_thread_per_item ? Coverage::ThreadPerItem : Coverage::GridStride,
                         dimensions,
                         cooperative,
                         max_grid,
                         power_of_two_blocks};
      });

  nb::class_<Service>(module, "Service")
      .def("__init__",
           [](Service* service, std::string options, std::string profile) {
             Options parsed = parse_options(std::move(options));
             parsed.profile = std::move(profile);
             const nb::gil_scoped_release released;
             new (service) Service{std::move(parsed)};
           })
      .def("add_function", add_function, nb::keep_alive<0, 1>(), nb::keep_alive<1, 5>())
      .def(
          "find_kernel",
          [](const Service& service, const std::string& tool, int index) {
            return service.find_kernel(tool, index);
          },
          nb::keep_alive<0, 1>())
      .def("finalize", &Service::finalize, WithoutGil{})
      .def("profile", &Service::profile, WithoutGil{})
      .def("digest", &Service::digest, WithoutGil{})
      .def("set_usage", &Service::set_usage, WithoutGil{});
}

}  // namespace launchfit::detail::inline bindings
