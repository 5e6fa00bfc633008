#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <launchfit/tuner.hpp>

namespace launchfit {

namespace detail {

struct KernelArgument {
  const void* value = nullptr;
  std::size_t bytes = 0;
  bool is_integer = false;  ///< Or an address.
  bool is_real = false;
};

/// What a problem file says of one of a kernel's parameters.
struct DeclaredArgument {
  std::string name;
  bool is_array = false;              ///< A texture is none: its handle is passed.
  std::optional<ElementType> type{};  ///< Nothing for a struct or a custom type.
  std::size_t bytes = 0;  ///< Of the value, or of the array; 0 if the file does not say.
};

inline namespace tuning {
struct LoadedSource;
class ModuleTable;
}  // namespace tuning

}  // namespace detail

/// A kernel that is ready to launch, on the GPU and for the size that it was asked for. Copies
/// share the code, which stays loaded while one of them or what gave them lives.
class CompiledVariant {
 public:
  /// `launch.origin` is `Origin::Trial` for the default configuration, where nothing was tuned.
  [[nodiscard]] const Variant& variant() const { return variant_; }

  /// Queues the kernel. Throws ArgumentError unless the arguments agree with its parameters in
  /// number, size and kind, since nothing is converted; and DeviceError if CUDA refuses.
  template <typename... Arguments>
  void launch(CUstream_st* stream, const Arguments&... arguments) const {
    const Launch& sizes = variant_.launch;
    launch_grid({sizes.grid_x, sizes.grid_y, sizes.grid_z}, stream, arguments...);
  }

  /// The same with another grid, for a kernel whose amount of work changes from call to call.
  template <typename... Arguments>
  void launch_grid(Extent grid, CUstream_st* stream, const Arguments&... arguments) const {
    static_assert((... && (std::is_trivially_copyable_v<Arguments> && !std::is_array_v<Arguments>)),
                  "a kernel takes numbers, pointers and plain structs");
    const std::array<detail::KernelArgument, sizeof...(Arguments)> all{
        detail::KernelArgument{static_cast<const void*>(&arguments),
                               sizeof(Arguments),  // NOLINT(bugprone-sizeof-expression)
                               std::is_integral_v<Arguments> || std::is_pointer_v<Arguments>,
                               std::is_floating_point_v<Arguments>}...};
    launch_checked(grid, stream, all.data(), all.size());
  }

  /// Queues a copy from host or GPU memory into a `__constant__` or `__device__` variable. Set it
  /// for each variant. Those of one `SourceKernel` may share their code, and then their variables;
  /// for separate values, make two. Throws ArgumentError if it is missing or smaller.
  void set_constant(CUstream_st* stream, const std::string& name, const void* data,
                    std::size_t bytes) const;

  /// Not public API.
  void launch_checked(Extent grid, CUstream_st* stream, const detail::KernelArgument* arguments,
                      std::size_t count) const;

  /// Not public API. Its launches are programmatic dependent ones, which need compute capability
  /// 9.0. The kernel must run `griddepcontrol.wait` before it touches global memory.
  [[nodiscard]] CompiledVariant as_dependent() const;

 private:
  friend class detail::ModuleTable;

  CompiledVariant(Variant variant, std::shared_ptr<const detail::LoadedSource> code)
      : variant_(std::move(variant)), code_(std::move(code)) {}

  Variant variant_;
  std::shared_ptr<const detail::LoadedSource> code_;
};

/// New members are only ever appended.
struct SourceTuningOptions {
  std::optional<SearchOptions> search{};  ///< By default the problem file's searcher and budget.
  /// A file that records each result. A later call, or `launchfit tune`, goes on from there.
  std::filesystem::path journal{};
  std::chrono::duration<double> deadline{10};           ///< For one launch.
  std::chrono::duration<double> compile_deadline{120};  ///< For one compile.
  /// The program `launchfit-worker`. By default the one beside this program, or else on `PATH`.
  std::filesystem::path worker{};
  bool flush_l2 = false;  ///< Before every timed launch, as `--cold` does.
};

/// The kernel of a problem file, as `launchfit tune` takes it. Any thread may use one.
class SourceKernel {
 public:
  /// Reads the file and the kernel's source, and makes no CUDA call. Throws InputError.
  explicit SourceKernel(const std::filesystem::path& problem);

  /// The best variant in the service's profiles for the calling thread's GPU and this size, by
  /// default the file's own. It comes from the disk cache, or is compiled now and kept there.
  ///
  /// With none that was tuned for this source and is legal, it warns and gives the default
  /// configuration; if that is not legal either, it throws LaunchLimitError. It allocates and may
  /// take seconds, so keep the answer while the size stays the same.
  [[nodiscard]] CompiledVariant variant_for(const IKernelSizeOptimizer& service,
                                            const ProblemSize& size = {}) const;

  /// The same for a problem with several kernels, which `variant_for` refuses. Launch them in this
  /// order. They share their parameters and variables.
  [[nodiscard]] std::vector<CompiledVariant> sequence_for(const IKernelSizeOptimizer& service,
                                                          const ProblemSize& size = {}) const;

  /// Tunes for the calling thread's GPU, as `launchfit tune` does, and has the service save and
  /// serve the winner. Compiles and launches run in worker processes, so a configuration that
  /// crashes or hangs fails alone. Throws InputError if the files have changed since they were
  /// read.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the service keeps the winner.
  TuningResult tune(const IKernelSizeOptimizer& service, const ProblemSize& size = {},
                    const SourceTuningOptions& options = {}) const;

  /// Not public API.
  [[nodiscard]] std::vector<detail::DeclaredArgument> arguments_of(std::size_t kernel,
                                                                   const Parameters& parameters,
                                                                   const ProblemSize& size) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// CUDA C++ that a program holds as text, and compiles for each configuration at run time. A kernel
/// is named as in C++, with any template arguments: `scale<float, 4>`. Any thread may use one.
class KernelCode {
 public:
  /// Makes no CUDA call. The service names the GPU and takes warnings, and must outlive it.
  KernelCode(const IKernelSizeOptimizer& service, std::string source);

  /// For the calling thread's GPU, with the variant's sizes. It comes from the disk cache, or is
  /// compiled now and kept there. Keep the answer, since this may take seconds. Throws InputError
  /// if it does not compile, and LaunchLimitError if the sizes are not legal for it.
  [[nodiscard]] CompiledVariant load(const std::string& kernel, Variant variant) const;

  /// Compiles these on all cores. What does not compile is left for `load` to report.
  void compile_ahead(const std::vector<std::string>& kernels) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace launchfit
