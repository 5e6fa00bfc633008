// Arrays, and what is launched on them: the families, and kernels from source.

#include <nanobind/ndarray.h>

#include <launchfit/kernels.hpp>
#include <launchfit/service.hpp>
#include <launchfit/source_kernel.hpp>
#include "bindings/python/native/parts.hpp"
#include "gpu/cuda_driver.hpp"
#include "service/device/platform.hpp"

namespace launchfit::detail::inline bindings {
namespace {

using Address = std::uintptr_t;

/// In NumPy's words, and those of ml_dtypes.
std::string type_name(const nb::dlpack::dtype& type) {
  const std::string bits = std::to_string(type.bits);
  const std::string lanes = type.lanes == 1 ? "" : "x" + std::to_string(type.lanes);
  // These are DLPack's codes.
  switch (type.code) {
    case 0: return "int" + bits + lanes;
    case 1: return "uint" + bits + lanes;
    case 2: return "float" + bits + lanes;
    case 4: return "bfloat" + bits + lanes;
    case 5: return "complex" + bits + lanes;
    case 6: return "bool" + lanes;
    case 10: return "float8_e4m3fn" + lanes;
    case 12: return "float8_e5m2" + lanes;
    default: return "DLPack's type " + std::to_string(type.code);
  }
}

std::string type_name(const ElementType& type) {
  if (type.fraction_bits != 0) {
    if (type.bytes == 2) return "bfloat16";
    return type.fraction_bits == 3 ? "float8_e4m3fn" : "float8_e5m2";
  }
  constexpr std::array kinds{"int", "uint", "float"};
  return kinds.at(static_cast<std::size_t>(type.kind)) + std::to_string(8 * type.bytes);
}

nb::tuple describe_array(const nb::ndarray<nb::ro>& array) {
  bool is_contiguous = true;
  std::int64_t stride = 1;
  std::vector<std::size_t> shape(array.ndim());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    shape[axis] = array.shape(axis);
    is_contiguous = is_contiguous && (shape[axis] == 1 || array.stride(axis) == stride);
    stride *= static_cast<std::int64_t>(shape[axis]);
  }
  return nb::make_tuple(std::bit_cast<Address>(array.data()), type_name(array.dtype()),
                        array.itemsize(), nb::tuple(nb::cast(shape)),
                        is_contiguous || array.size() == 0);
}

void wait_for_stream(Address stream) {
  const CudaDriver& driver = CudaDriver::get();
  const DeviceScope scope{driver, driver.thread_device().value_or(driver.devices.front())};
  driver.check(driver.wait_for_stream(pointer_at<CUstream_st>(stream)), "waiting for the stream");
}

template <typename Call>
nb::tuple choice_of(const Call& call) {
  const KernelChoice choice = [&] {
    const nb::gil_scoped_release released;
    return call();
  }();
  return nb::make_tuple(dict_of(choice.parameters), to_string(choice.origin));
}

template <typename Tune>
nb::tuple tuned_choice(const Tune& tune_now) {
  return choice_of([&] {
    const Variant best = tune_now().best().variant;
    return KernelChoice{best.parameters, best.launch.origin};
  });
}

template <typename Real, typename Fields, auto Apply>
nb::tuple apply_helmholtz(const KernelLibrary& library, int lx, std::int64_t elements,
                          const std::array<Address, 12>& arrays, Address stream) {
  const auto fields =
      std::apply([](auto... each) { return Fields{pointer_at<Real>(each)...}; }, arrays);
  return choice_of([&] {
    return Apply(library, {lx, elements}, fields, pointer_at<CUstream_st>(stream));
  });
}

TransposeShape transpose_shape(nb::handle size, int element_bytes, int permutation) {
  return {problem_size_of(size), element_bytes, static_cast<Permutation>(permutation)};
}

void bind_families(nb::module_& module) {
  nb::class_<KernelLibrary>(module, "KernelLibrary")
      .def(nb::init<const Service&>(), nb::keep_alive<1, 2>())
      .def("transpose",
           [](const KernelLibrary& library, nb::handle size, int element_bytes, int permutation,
              Address input, Address output, Address stream) {
             const TransposeShape shape = transpose_shape(size, element_bytes, permutation);
             return choice_of([&] {
               return transpose(library, shape, pointer_at<void>(input), pointer_at<void>(output),
                                pointer_at<CUstream_st>(stream));
             });
           })
      .def("helmholtz", &apply_helmholtz<double, HelmholtzFields, helmholtz>)
      .def("helmholtz_fp32", &apply_helmholtz<float, HelmholtzFieldsFp32, helmholtz_fp32>)
      .def("smm",
           [](const KernelLibrary& library, int m, int n, int k, Address triples, int count,
              Address a, Address b, Address c, Address stream) {
             const SmmStack stack{pointer_at<std::int32_t>(triples), count, pointer_at<double>(a),
                                  pointer_at<double>(b), pointer_at<double>(c)};
             return choice_of([&] {
               return smm(library, {m, n, k}, stack, pointer_at<CUstream_st>(stream));
             });
           })
      .def("tune_transpose",
           [](const KernelLibrary& library, nb::handle size, int element_bytes, int permutation) {
             const TransposeShape shape = transpose_shape(size, element_bytes, permutation);
             return tuned_choice([&] { return tune(library, shape); });
           })
      .def("tune_helmholtz",
           [](const KernelLibrary& library, int lx, std::int64_t elements) {
             return tuned_choice([&] { return tune(library, HelmholtzShape{lx, elements}); });
           })
      .def("tune_helmholtz_fp32",
           [](const KernelLibrary& library, int lx, std::int64_t elements) {
             return tuned_choice([&] { return tune_fp32(library, {lx, elements}); });
           })
      .def("tune_smm", [](const KernelLibrary& library, int m, int n, int k) {
        return tuned_choice([&] { return tune(library, SmmShape{m, n, k}); });
      });
}

void launch_with(const CompiledVariant& kernel, Address stream,
                 const std::vector<nb::bytes>& arguments) {
  std::vector<KernelArgument> all;
  all.reserve(arguments.size());
  for (const nb::bytes& argument : arguments) all.push_back({argument.data(), argument.size()});
  const Launch& sizes = kernel.variant().launch;
  const nb::gil_scoped_release released;
  kernel.launch_checked({sizes.grid_x, sizes.grid_y, sizes.grid_z}, pointer_at<CUstream_st>(stream),
                        all.data(), all.size());
}

/// Each kernel, with the arguments that the problem file declares for it.
nb::list sequence_of(const SourceKernel& source, const Service& service, nb::handle size) {
  const ProblemSize items = problem_size_of(size);
  const std::vector<CompiledVariant> kernels = [&] {
    const nb::gil_scoped_release released;
    return source.sequence_for(service, items);
  }();
  nb::list all;
  for (const CompiledVariant& kernel : kernels) {
    nb::list declared;
    for (const auto& [name, is_array, type, bytes] :
         source.arguments_of(all.size(), kernel.variant().parameters, items))
      declared.append(nb::make_tuple(name, is_array, type ? type_name(*type) : "", bytes));
    all.append(nb::make_tuple(nb::cast(kernel, nb::rv_policy::copy), declared));
  }
  return all;
}

void bind_source_kernels(nb::module_& module) {
  nb::class_<CompiledVariant>(module, "CompiledVariant")
      .def("parameters",
           [](const CompiledVariant& kernel) { return dict_of(kernel.variant().parameters); })
      .def("sizes", [](const CompiledVariant& kernel) { return kernel.variant().launch; })
      .def("launch", launch_with)
      .def(
          "set_constant",
          [](const CompiledVariant& kernel, Address stream, const std::string& name, Address data,
             std::size_t bytes) {
            kernel.set_constant(pointer_at<CUstream_st>(stream), name, pointer_at<void>(data),
                                bytes);
          },
          WithoutGil{});
  nb::class_<SourceKernel>(module, "SourceKernel")
      .def(nb::init<const std::filesystem::path&>())
      .def("sequence_for", sequence_of, nb::arg(), nb::arg().none());
}

}  // namespace

void bind_launching(nb::module_& module) {
  module.def("describe_array", describe_array);
  module.def("current_device", [] { return make_cuda_platform()->current_device(); });
  module.def("wait_for_stream", wait_for_stream, WithoutGil{});
  bind_families(module);
  bind_source_kernels(module);
}

}  // namespace launchfit::detail::inline bindings
