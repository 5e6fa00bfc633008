#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <launchfit/detail/caller_runtime.hpp>
#include <launchfit/errors.hpp>
#include <launchfit/kernel_handle.hpp>
#include <launchfit/kernel_limits.hpp>
#include <launchfit/launch_configuration.hpp>
#include <launchfit/variant.hpp>

struct CUfunc_st;

namespace launchfit {

/// A tool's name, borrowed for one call from a literal, a `std::string` or a view. A null pointer
/// reads as the empty name, which every call refuses.
class ToolName {
 public:
  /// From a literal, or another text that ends in a null.
  constexpr ToolName(const char* name) : view_(name == nullptr ? "" : name) {}
  /// From a view.
  constexpr ToolName(std::string_view name) : view_(name) {}
  /// From a string.
  ToolName(const std::string& name) : view_(name) {}

  /// The name. It is valid as long as what it was made from.
  [[nodiscard]] constexpr std::string_view view() const { return view_; }

 private:
  std::string_view view_;
};

namespace detail {

/// The arguments of one registration call, not yet checked.
struct KernelBatch {
  std::string_view tool;
  int offset = 0;
  int number = 0;
  const void* const* kernels = nullptr;
  const int* blocksize_hints = nullptr;
  const int* gridsize_hints = nullptr;
  const int* max_total_threads = nullptr;
  KernelLimits limits;
  CallerRuntime runtime;
  const LaunchConfiguration* own_sizes = nullptr;
  bool has_driver_handles = false;  ///< In place of the runtime's pointers.
};

struct KernelFunction {
  const void* pointer;
  const KernelLimits& limits;
  CallerRuntime runtime;
};

struct VariantRequest {
  std::string_view tool;
  int index;
  ProblemSize size;
  const GeometryOf& geometry_of;
  CallerRuntime runtime;
};

/// Stands for all that a plugin's inline code shares with the service. Raise the revision when any
/// of that changes its meaning, or the virtual functions change, with no change of size.
constexpr std::uint64_t current_layout() {
  constexpr std::uint64_t revision = 2;
  std::uint64_t layout = revision;
  for (const std::size_t size :
       {sizeof(FastPath), sizeof(KernelLookup), sizeof(KernelHandle), sizeof(Launch),
        sizeof(KernelLimits), sizeof(KernelBatch), sizeof(KernelFunction)})
    layout = layout * 509 + size;
  return layout;
}

inline namespace service {
class IVariantStore;
struct StoreAccess;
}  // namespace service

}  // namespace detail

class ForwardingOptimizer;

/// What kernels and plugins see of the service. Any thread may call any member at any time.
///
/// Registration makes no CUDA call, and a refused one registers nothing. The other members answer
/// for the calling thread's current device, and open it if need be. Leave each `runtime` argument
/// to its default.
class IKernelSizeOptimizer {
 public:
  /// Values that a registration may give in place of a size.
  enum SpecialSizeHints {
    CooperativeLaunch = -1,  ///< As a grid hint: the whole grid must be resident at once.
  };

  IKernelSizeOptimizer() = default;
  IKernelSizeOptimizer(const IKernelSizeOptimizer&) = delete;
  IKernelSizeOptimizer& operator=(const IKernelSizeOptimizer&) = delete;
  virtual ~IKernelSizeOptimizer() = default;

  /// Throws ArgumentError if the calling module was built with headers that do not fit the module
  /// that made this optimizer. Registration, `handle_of` and `find_variant` check it themselves. A
  /// plugin that only calls `find_kernel` should call this first, since a handle's look-up is
  /// inline. It is always inlined, so that the loader cannot put the host's copy in place of the
  /// plugin's.
  [[gnu::always_inline]] void check_layout() const {
    constexpr std::uint64_t callers = detail::current_layout();
    if (layout_ == callers) return;
    throw ArgumentError(
        "this plugin and its host were built with different releases of Launchfit; rebuild the "
        "plugin with the host's headers");
  }

  /// Makes `kernels[i]` index `offset + i` of the tool. The kernels must be one-dimensional and
  /// grid-stride: right at any grid, and at any block that is a multiple of 32. A hint or a
  /// `max_total_threads` of 0 means none.
  void register_kernels(ToolName tool_name, int number, void** kernels, const int* blocksize_hints,
                        const int* gridsize_hints, const int* max_total_threads, int offset = 0,
                        detail::CallerRuntime runtime = detail::this_module_runtime()) {
    check_layout();
    register_batch({tool_name.view(), offset, number, kernels, blocksize_hints, gridsize_hints,
                    max_total_threads, KernelLimits{}, runtime});
  }

  /// Registers one such kernel as index 0.
  void register_kernel(ToolName name, void* kernel, int blocksize_hint, int gridsize_hint,
                       int max_total_threads,
                       detail::CallerRuntime runtime = detail::this_module_runtime()) {
    register_kernels(name, 1, &kernel, &blocksize_hint, &gridsize_hint, &max_total_threads, 0,
                     runtime);
  }

  /// Registers a `__global__` function that is correct within `limits`.
  template <typename... Parameters>
  KernelHandle add_kernel(ToolName tool_name, int index, void (*kernel)(Parameters...),
                          const KernelLimits& limits = {},
                          detail::CallerRuntime runtime = detail::this_module_runtime()) {
    const void* const pointer = reinterpret_cast<const void*>(kernel);
    const int none = 0;
    check_layout();
    register_batch({tool_name.view(), index, 1, &pointer, &none, &none, &none, limits, runtime});
    return find_kernel(tool_name, index);
  }

  /// The same, with the sizes that the program launches it with today. They are served in place of
  /// the occupancy size, as `Origin::Program`, and learning measures its gains against them.
  ///
  /// A y or z of 0 means 1. A `grid_x` of 0 means as many blocks as the problem needs, or one wave
  /// where a look-up gives no size. Throws ArgumentError if the sizes break `limits`.
  template <typename... Parameters>
  KernelHandle add_kernel(ToolName tool_name, int index, void (*kernel)(Parameters...),
                          const KernelLimits& limits, const LaunchConfiguration& own_sizes,
                          detail::CallerRuntime runtime = detail::this_module_runtime()) {
    const void* const pointer = reinterpret_cast<const void*>(kernel);
    const int none = 0;
    check_layout();
    register_batch(
        {tool_name.view(), index, 1, &pointer, &none, &none, &none, limits, runtime, &own_sizes});
    return find_kernel(tool_name, index);
  }

  /// The same as `add_kernel`, for the driver's `CUfunction`, or a `CUkernel` that is cast to one.
  /// A `CUfunction` belongs to one GPU. Its module must stay loaded while the service is in use.
  KernelHandle add_function(ToolName tool_name, int index, CUfunc_st* function,
                            const KernelLimits& limits = {},
                            const std::optional<LaunchConfiguration>& own_sizes = {}) {
    const void* const pointer = function;
    const int none = 0;
    check_layout();
    register_batch({tool_name.view(),
                    index,
                    1,
                    &pointer,
                    &none,
                    &none,
                    &none,
                    limits,
                    {},
                    own_sizes ? &*own_sizes : nullptr,
                    /*has_driver_handles=*/true});
    return find_kernel(tool_name, index);
  }

  /// The handle of a `__global__` function that is correct within `limits`, with no name or index
  /// to choose. The first call opens the current GPU, and registers the function with its symbol as
  /// the tool's name. Later calls take no lock and allocate nothing.
  template <typename... Parameters>
  [[nodiscard]] KernelHandle handle_of(
      void (*kernel)(Parameters...), const KernelLimits& limits = {},
      detail::CallerRuntime runtime = detail::this_module_runtime()) const {
    check_layout();
    return find_or_register({reinterpret_cast<const void*>(kernel), limits, runtime});
  }

  /// The handle of a registered kernel. Throws UnknownKernelError.
  [[nodiscard]] virtual KernelHandle find_kernel(ToolName name, int index = 0) const = 0;

  /// Sizes that are legal with `dynamic_memory` bytes of shared memory per block.
  ///
  /// An unknown name or index logs one error and gives zeros, or throws under `Strict`. Throws
  /// LaunchLimitError where no launch is legal, and DeviceError where there is no usable GPU.
  // NOLINTNEXTLINE(modernize-use-nodiscard): existing code calls it just to warm up.
  virtual LaunchConfiguration get_launch_configuration(ToolName name, int number = 0,
                                                       int dynamic_memory = 0) const = 0;

  /// Whether the GPU has cooperative launches, and `OverrideCooperativeGroups` is off.
  [[nodiscard]] virtual bool can_use_cooperative_groups() const = 0;
  /// Whether kernels on this GPU may launch other kernels.
  [[nodiscard]] virtual bool can_use_dynamic_parallelism() const = 0;

  /// The `UseMinimalKernelSizes` option, for tools that have such a mode. Makes no CUDA call.
  [[nodiscard]] virtual bool should_use_minimal_kernel_sizes() const = 0;
  /// Another name for `should_use_minimal_kernel_sizes`.
  [[nodiscard]] bool use_minimal_kernel_sizes() const { return should_use_minimal_kernel_sizes(); }

  /// The parameters that were tuned under that name and index, and their sizes for `size`. For a
  /// size that was not tuned they are the nearest one's, as `Origin::Borrowed`. Nothing if the
  /// profiles have no legal one. No kernel need be registered.
  ///
  /// The sizes follow from the stored geometry, and are checked against the device. Give
  /// `geometry_of` and they follow from the program as it is now, and are checked against its
  /// kernel too. It allocates and may call CUDA, so keep the answer while the size stays the
  /// same.
  [[nodiscard]] std::optional<Variant> find_variant(
      ToolName name, int index = 0, const ProblemSize& size = {},
      const GeometryOf& geometry_of = {},
      detail::CallerRuntime runtime = detail::this_module_runtime()) const {
    check_layout();
    return serve_variant({name.view(), index, size, geometry_of, runtime});
  }

 private:
  friend struct detail::StoreAccess;
  friend class ForwardingOptimizer;

  /// It must stay the first data member in every release.
  const std::uint64_t layout_ = detail::current_layout();

  virtual void register_batch(const detail::KernelBatch& batch) = 0;

  // Not pure, so that a host's own implementation need not know of them.
  [[nodiscard]] virtual std::optional<Variant> serve_variant(
      const detail::VariantRequest& /*request*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual detail::IVariantStore* variant_store() const { return nullptr; }
  [[nodiscard]] virtual KernelHandle find_or_register(
      const detail::KernelFunction& /*kernel*/) const {
    throw ArgumentError("this optimizer needs a name for each kernel; register it with add_kernel");
  }
};

}  // namespace launchfit
