#include "tuning/jit/loaded_module.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/text.hpp"
#include "tuning/jit/variables.hpp"

namespace launchfit::detail::inline tuning {

namespace {

constexpr int largest_portable_cluster = 8;

/// The driver's description of a launch, which points into this object.
class LaunchSettings {
 public:
  LaunchSettings(const KernelLaunch& launch, CUstream stream) {
    const auto count = [](int number) { return static_cast<unsigned>(number); };
    const Launch& sizes = launch.sizes;
    config_ = {count(sizes.grid_x),       count(sizes.grid_y),
               count(sizes.grid_z),       count(sizes.block_x),
               count(sizes.block_y),      count(sizes.block_z),
               count(sizes.shared_bytes), stream,
               attributes_.data(),        0};
    if (launch.is_cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (const std::optional<Extent>& cluster = launch.cluster)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {count(cluster->x), count(cluster->y),
                                                               count(cluster->z)};
    if (launch.is_dependent)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
  }
  LaunchSettings(const LaunchSettings&) = delete;
  LaunchSettings& operator=(const LaunchSettings&) = delete;
  ~LaunchSettings() = default;

  [[nodiscard]] const CUlaunchConfig* get() const { return &config_; }

 private:
  CUlaunchAttributeValue& add(CUlaunchAttributeID id) {
    CUlaunchAttribute& attribute = attributes_.at(config_.numAttrs++);
    attribute.id = id;
    return attribute.value;
  }

  std::array<CUlaunchAttribute, 3> attributes_{};
  CUlaunchConfig config_{};
};

/// Why the GPU cannot run clusters that are set at the launch, if that is so.
std::optional<std::string> cluster_fault(const KernelLaunch& launch, const Extent& cluster,
                                         const Target& target) {
  if (target.device.cluster_launch == 0) return "this GPU has no clusters";
  const CudaDriver& driver = CudaDriver::get();
  const std::int64_t blocks = std::int64_t{cluster.x} * cluster.y * cluster.z;
  CUfunction function = nullptr;
  driver.check(driver.kernel_function(&function, launch.kernel), "loading the compiled kernel");
  if (blocks > largest_portable_cluster) {
    driver.set_kernel_attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1,
                                launch.kernel,
                                driver.devices.at(static_cast<std::size_t>(target.ordinal)));
  }
  KernelLaunch plain = launch;
  plain.is_cooperative = false;
  int resident = 0;
  if (driver.resident_clusters(&resident, function, LaunchSettings{plain, nullptr}.get()) !=
          CUDA_SUCCESS ||
      resident == 0)
    return fmt::format("a cluster of {} such blocks does not fit this GPU", blocks);
  const Launch& sizes = launch.sizes;
  if (launch.is_cooperative &&
      std::int64_t{sizes.grid_x} * sizes.grid_y * sizes.grid_z > resident * blocks)
    return fmt::format("its cooperative grid is over the {} clusters that can be resident",
                       resident);
  return std::nullopt;
}

}  // namespace

LaunchShape with_own_cluster(LaunchShape shape, const std::array<int, 3>& own) {
  if (shape.cluster == Extent{}) shape.cluster = {own[0], own[1], own[2]};
  return shape;
}

LoadedModule::LoadedModule(const CompiledKernel& compiled)
    : entries_(compiled.entries), variables_(compiled.variables) {
  driver_.check(driver_.load_library(&library_, compiled.cubin.data(), nullptr, nullptr, 0, nullptr,
                                     nullptr, 0),
                "loading the compiled kernel");
}

LoadedModule::~LoadedModule() { driver_.unload_library(library_); }

CUkernel LoadedModule::kernel_named(const char* symbol) const {
  CUkernel kernel = nullptr;
  driver_.check(driver_.find_kernel(&kernel, library_, symbol), "loading the compiled kernel");
  return kernel;
}

FittedLaunch LoadedModule::fit(std::size_t entry, const LaunchShape& shape, const ProblemSize& size,
                               Target target) const {
  // There is no runtime to ask: the pointer is the driver's handle already.
  const auto itself = [](void** kernel, const void* pointer) {
    *kernel = const_cast<void*>(pointer);
    return 0;
  };
  const auto no_error = [] { return 0; };
  target.runtime = {itself, no_error, no_error};
  const EntryPoint& point = entries_.at(entry);
  const Extent own = with_own_cluster({}, point.cluster).cluster;
  if (own != Extent{} && shape.cluster != Extent{} && shape.cluster != own)
    return {.fault = "its cluster is not the one that the kernel's __cluster_dims__ gives"};
  KernelLaunch launch{kernel_named(point.symbol.c_str()), {}, shape.unrounded.cooperative};
  Geometry geometry = with_own_cluster(shape, point.cluster).geometry();
  geometry.kernel = KernelPointer{launch.kernel};
  FittedGeometry fitted = fit_geometry(geometry, size, target);
  launch.sizes = fitted.launch;
  if (!fitted.fault && own == Extent{} && shape.cluster != Extent{}) {
    launch.cluster = shape.cluster;
    fitted.fault = cluster_fault(launch, shape.cluster, target);
  }
  return {launch, fitted.fault, fitted.resources};
}

void LoadedModule::launch(const KernelLaunch& launch, CUstream stream, void** arguments) const {
  driver_.check(
      driver_.launch_with_settings(LaunchSettings{launch, stream}.get(),
                                   reinterpret_cast<CUfunction>(launch.kernel), arguments, nullptr),
      "launching the kernel");
}

void LoadedModule::launch(const char* name, const Launch& sizes, CUstream stream,
                          void** arguments) const {
  launch({kernel_named(name), sizes}, stream, arguments);
}

Region LoadedModule::region_of(const ModuleVariable& variable) const {
  const auto find = variable.space == ModuleVariable::Space::Managed ? driver_.find_managed_variable
                                                                     : driver_.find_variable;
  Region region;
  const CUresult found = find(&region.start, &region.bytes, library_, variable.symbol.c_str());
  // The assembler may drop one that nothing uses.
  if (found != CUDA_ERROR_NOT_FOUND) driver_.check(found, "finding a variable of the kernel");
  return region;
}

std::optional<Region> LoadedModule::variable(const std::string& name, std::size_t bytes) const {
  const ModuleVariable* const variable = variable_named(variables_, name);
  const auto [start, room] = variable == nullptr ? Region{} : region_of(*variable);
  if (start == 0) return std::nullopt;
  if (bytes > room) {
    throw ArgumentError(
        fmt::format("the kernel's variable {} has {} bytes and is given {}; make them agree",
                    in_quotes(name), room, bytes));
  }
  return Region{start, bytes};
}

}  // namespace launchfit::detail::inline tuning
