#include "tuning/evaluate/workers/loaded_candidate.hpp"

#include <cmath>

#include "tuning/evaluate/backend.hpp"
#include "tuning/problem/packing.hpp"

namespace launchfit::detail::inline tuning {
namespace {

using Access = GpuArrays::Access;

constexpr int most_launches_per_batch = 200;
constexpr int most_flushes_per_sample = 8;

/// A smaller output may be a counter that indexes another array. A second launch could then leave
/// its bounds, so it is restored without that trial.
constexpr std::size_t fewest_bytes_disturbed = 256;

constexpr double most_slowdown_by_caches = 1.25;
constexpr double noise_of_one_launch_us = 1;

constexpr std::size_t alignment = 256;

}  // namespace

LoadedCandidate::LoadedCandidate(const CompiledKernel& kernel, const GpuArrays& arrays,
                                 const Region& flush)
    : arrays_(arrays), flush_(flush), module_(kernel) {}

FittedLaunch LoadedCandidate::bind(const Instance& instance, const Program& program,
                                   const Parameters& parameters, const Target& target) {
  l2_bytes_ = static_cast<std::size_t>(target.device.l2_bytes);
  for (std::size_t i = 0; i < arrays_.all().size(); ++i)
    taken_.push_back(&arrays_.as_taken(i, parameters));
  const AddressOf address_of = [this](std::size_t position) {
    const GpuArrays::Array& array = *taken_[position];
    return array.texture ? array.texture->object() : array.data.start;
  };
  FittedLaunch first;
  for (const KernelCall& call : program.calls) {
    const FittedLaunch fitted =
        module_.fit(kernels_.size(), instance.shape(call, parameters), instance.size(), target);
    if (fitted.fault)
      return {.fault = (program.calls.size() > 1 ? call.kernel + ": " : "") + *fitted.fault};
    if (kernels_.empty()) first = fitted;
    BoundKernel& kernel = kernels_.emplace_back(BoundKernel{fitted.launch});
    for (const std::size_t position : call.arguments)
      kernel.arguments.push_back(passed_bytes(instance, position, parameters, address_of));
  }
  for (const GpuArrays::Array* array : taken_) {
    if (!array->argument->is_variable()) continue;
    try {
      bind_variable(*array);
    } catch (const ArgumentError& error) {
      return {.fault = error.what()};
    }
  }
  save_variables();
  return first;
}

/// A texture's variable holds its handle, which never changes.
void LoadedCandidate::bind_variable(const GpuArrays::Array& array) {
  const CUtexObject texture = array.texture ? array.texture->object() : 0;
  const auto variable =
      module_.variable(array.argument->name, array.texture ? sizeof(texture) : array.data.bytes);
  if (variable && array.texture) {
    queue_.copy(variable->start, address_of(&texture), sizeof(texture));
  } else if (variable) {
    bindings_.push_back({&array, *variable});
  }
}

void LoadedCandidate::save_variables() {
  std::size_t bytes = 0;
  for (const ModuleVariable& variable : module_.variables()) {
    if (variable.space == ModuleVariable::Space::Constant) continue;
    const Region region = module_.region_of(variable);
    if (region.bytes == 0) continue;
    variables_.push_back({region, bytes});
    bytes += (region.bytes + alignment - 1) / alignment * alignment;
  }
  if (bytes == 0) return;
  for (const auto& [array, variable] : bindings_)
    queue_.copy(variable.start, array->source().start, variable.bytes);
  first_values_ = queue_.allocate(bytes, "copies of the kernel's variables");
  for (auto& [data, initial] : variables_) {
    initial += first_values_.start;
    queue_.copy(initial, data.start, data.bytes);
  }
}

void LoadedCandidate::reset_all() const {
  arrays_.update_copies();
  for (const GpuArrays::Array* array : taken_) arrays_.reset(*array);
  for (const auto& [data, initial] : variables_) queue_.copy(data.start, initial, data.bytes);
  for (const auto& [array, variable] : bindings_)
    queue_.copy(variable.start, array->source().start, variable.bytes);
}

void LoadedCandidate::collect_outputs() const {
  for (const auto& [array, variable] : bindings_) {
    if (array->access != Access::Read && !array->argument->is_passed())
      queue_.copy(array->data.start, variable.start, variable.bytes);
  }
  for (const GpuArrays::Array* array : taken_) {
    if (array->original != nullptr && array->access != Access::Read) arrays_.convert_back(*array);
  }
}

void LoadedCandidate::launch() const {
  for (const auto& [launch, arguments] : kernels_) {
    std::vector<void*> values;
    values.reserve(arguments.size());
    for (const std::vector<std::byte>& bytes : arguments)
      values.push_back(const_cast<std::byte*>(bytes.data()));
    module_.launch(launch, queue_.stream(), values.data());
  }
}

void LoadedCandidate::run_once() {
  reset_all();
  first_us_ = queue_.time_us(queue_.record([] {}, [this] { launch(); }));
  collect_outputs();
}

void LoadedCandidate::run_batch() const {
  reset_all();
  std::ignore = queue_.time_us(batch_);
  collect_outputs();
}

/// A kernel that adds to an output, or skips what is there already, would do other work in every
/// launch but the first. It shows by leaving other values when some of them have been changed.
void LoadedCandidate::restore_outputs_that_are_read(std::vector<std::string>& notices) {
  const Inspector& inspector = arrays_.inspector();
  std::vector<const GpuArrays::Array*> outputs;
  std::vector<Region> regions;
  for (const GpuArrays::Array* taken : taken_) {
    const GpuArrays::Array& array = *taken;
    if (array.access != Access::Write || !array.argument->is_passed()) continue;
    if (first_us_ > slow_launch_us || array.data.bytes < fewest_bytes_disturbed) {
      restorer_.add_whole(array.restorable());
    } else {
      outputs.push_back(&array);
      regions.push_back(array.data);
    }
  }
  if (outputs.empty()) return;
  const std::vector<inspection::Count> before = inspector.checksums(regions);
  for (const GpuArrays::Array* array : outputs) {
    const ElementType& type = array->type;
    inspector.apply(inspection::Disturb{elements_at(pointer_to(array->initial.start), type),
                                        pointer_to(array->data.start)},
                    (array->data.bytes / type.bytes - 1) / inspection::Disturb::spacing + 1);
  }
  restorer_.restore();
  launch();
  const std::vector<inspection::Count> after = inspector.checksums(regions);
  Restorer others{inspector};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (after[i] == before[i]) {
      others.add_changes(outputs[i]->restorable());
      continue;
    }
    restorer_.add_changes(outputs[i]->restorable());
    notices.push_back(
        outputs[i]->argument->place +
        ": is marked as only written, but a second launch leaves other values in it, so it "
        "is restored before every timed launch; mark it as read and written");
  }
  if (others.has_work() && is_slower_after(others)) restorer_.add_all_of(others);
}

/// A kernel that skips exactly what is right already leaves the same values, and shows by its time.
bool LoadedCandidate::is_slower_after(const Restorer& outputs) const {
  const auto least_us = [&](bool restores_outputs) {
    const GpuQueue::Graph graph = queue_.record(
        [&] {
          restorer_.restore();
          if (restores_outputs) outputs.restore();
        },
        [this] { launch(); });
    return std::min(queue_.time_us(graph), queue_.time_us(graph));
  };
  const double again_us = least_us(false);
  return least_us(true) > most_slowdown_by_caches * again_us + noise_of_one_launch_us;
}

void LoadedCandidate::record_batches(int launches) {
  launches_per_batch_ = launches;
  if (flush_.bytes > 0) {
    batch_ = queue_.record(
        [this] {
          restorer_.restore();
          queue_.fill(flush_.start, 0, flush_.bytes);
        },
        [this] { launch(); });
    return;
  }
  const auto record = [&](bool has_launches) {
    return queue_.record([] {},
                         [&] {
                           for (int i = 0; i < launches; ++i) {
                             restorer_.restore();
                             restorer_.reread(l2_bytes_);
                             if (has_launches) launch();
                           }
                         });
  };
  batch_ = record(true);
  restores_ = restorer_.has_work() ? record(false) : nullptr;
}

void LoadedCandidate::prepare_timing(std::vector<std::string>& notices) {
  const bool is_slow = first_us_ > slow_launch_us;
  const auto add =
      std::bind_front(is_slow ? &Restorer::add_whole : &Restorer::add_changes, &restorer_);
  for (const Restorable& variable : variables_) add(variable);
  for (const GpuArrays::Array* array : taken_) {
    if (array->access == Access::ReadWrite && array->argument->is_passed())
      add(array->restorable());
  }
  restore_outputs_that_are_read(notices);
  restorer_.widen_where_needed();
  record_batches(1);
  if (is_slow) return;

  // A first launch is slow, and another shows how many make a batch.
  const auto wanted = static_cast<int>(std::ceil(batch_us / queue_.time_us(batch_)));
  restorer_.widen_where_needed();
  if (flush_.bytes > 0) batches_per_sample_ = std::min(wanted, most_flushes_per_sample);
  record_batches(flush_.bytes > 0 ? 1 : std::min(wanted, most_launches_per_batch));
  std::ignore = time_us();
}

/// Restoring cannot be left out of a batch's time, since stopping and starting the clock takes
/// longer than a short kernel. So the restores are timed again alone, and taken off.
double LoadedCandidate::time_us() const {
  double total_us = 0;
  for (int batch = 0; batch < batches_per_sample_; ++batch) {
    total_us += queue_.time_us(batch_);
    if (restores_) total_us -= queue_.time_us(restores_);
  }
  if (!restores_) restorer_.restore();
  return std::max(total_us / batches_per_sample_, shortest_batch_us) / launches_per_batch_;
}

double LoadedCandidate::energy_j(const PowerMeter& meter, double seconds,
                                 const std::function<void()>& on_batch) const {
  const auto joules_of = [&](const GpuQueue::Graph& graph) {
    double total_us = 0;
    double runs = 0;
    const double watts = meter.watts_during(
        [&] {
          total_us += queue_.time_us(graph);
          ++runs;
          on_batch();
        },
        seconds);
    return watts * total_us / runs / 1e6;
  };
  const double whole = joules_of(batch_);
  // As for time, the restores are taken off. Noise must not leave nothing.
  constexpr double least_share = 0.01;
  return std::max(whole - (restores_ ? joules_of(restores_) : 0), least_share * whole) /
         launches_per_batch_;
}

}  // namespace launchfit::detail::inline tuning
