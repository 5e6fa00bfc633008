#include <launchfit/service.hpp>
#include "campaign/in_process_task.hpp"
#include "kernels/helmholtz/helmholtz.hpp"
#include "kernels/smm/smm.hpp"
#include "kernels/transpose/transpose.hpp"
#include "profiles/src/variants.hpp"
#include "service/device/described_platform.hpp"
#include "service/variants/store.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/nvrtc.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit::detail::inline campaign {
namespace {

constexpr std::size_t most_ranked_when_warm = 5;

using UseJob = std::function<void(const FamilyJob&, CUstream_st*)>;

struct BundledFamily {
  std::vector<SizeAxis> axes;
  /// With no arrays, so it can only be looked at.
  FamilyJob (*bare_job)(const VariantCache&, const Shape&);
  /// On random data in the current GPU's memory.
  void (*with_sample)(const VariantCache&, const Shape&, const UseJob&);
  /// What one call does, in operations or bytes.
  double (*amount)(const TunedVariant&);
  const char* unit;
  /// The digest of its source in the journals of version 0.1, whose results still hold.
  const char* first_source;
};

double items_in(const ProblemSize& size) {
  return static_cast<double>(size.x) * static_cast<double>(size.y) * static_cast<double>(size.z);
}

SmmShape smm_shape(const Shape& shape) {
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

BundledFamily smm_family() {
  return {
      {{"m", 1, 64}, {"n", 1, 64}, {"k", 1, 64}},
      [](const VariantCache& cache, const Shape& shape) {
        return smm_job(cache, smm_shape(shape), {});
      },
      [](const VariantCache& cache, const Shape& shape, const UseJob& use) {
        const SmmSample sample{smm_shape(shape)};
        use(smm_job(cache, sample.shape, sample.on_gpu, sample.c.size(),
                    [&] { return sample.expected(); }),
            sample.memory.stream());
      },
      [](const TunedVariant& winner) { return 2 * items_in(winner.size) * SmmCounts{}.products; },
      "GFLOP/s",
      "e0d1649744e20503d362755d"};
}

template <typename Real>
BundledFamily helmholtz_family() {
  static constexpr auto mesh = [](const VariantCache& cache, const Shape& shape) {
    return stand_in_for(cache.device(), {static_cast<int>(shape[0]), shape[1]}, sizeof(Real));
  };
  return {{{"lx", 2, most_lx}, {"elements", 1, INT32_MAX, INT32_MAX, false}},
          [](const VariantCache& cache, const Shape& shape) {
            return helmholtz_job<Real>(cache, mesh(cache, shape), {});
          },
          [](const VariantCache& cache, const Shape& shape, const UseJob& use) {
            const HelmholtzSample<Real> sample{mesh(cache, shape)};
            use(helmholtz_job<Real>(cache, sample.shape, sample.on_gpu,
                                    [&] { return sample.expected(); }),
                sample.memory.stream());
          },
          [](const TunedVariant& winner) {
            return static_cast<double>(bytes_of({winner.index, winner.size.x}, sizeof(Real)));
          },
          "GB/s",
          "15703047794659ad747a6693"};
}

TransposeShape transpose_shape(const Shape& shape) {
  const TransposeShape whole{{shape[0], shape[1], shape[2]},
                             transposed_bytes.at(static_cast<std::size_t>(shape[3])),
                             static_cast<Permutation>(shape[4])};
  check_shape(whole, 1);
  return whole;
}

BundledFamily transpose_family() {
  return {{{"x"},
           {"y"},
           {.name = "z", .usual = 1},
           {"element_bytes", 0, 3, 0, false, {"4", "8", "16", "2"}},
           {"permutation", 0, 3, 0, false, {"YXZ", "ZXY", "YZX", "ZYX"}}},
          [](const VariantCache& cache, const Shape& shape) {
            return transpose_job(cache, transpose_shape(shape), nullptr, nullptr);
          },
          [](const VariantCache& cache, const Shape& shape, const UseJob& use) {
            const TransposeSample sample{transpose_shape(shape)};
            use(transpose_job(cache, sample.shape, sample.input, sample.output,
                              [&] { return sample.expected(); }),
                sample.memory.stream());
          },
          [](const TunedVariant& winner) {
            return 2 * items_in(winner.size) * element_bytes_at(winner.index);
          },
          "GB/s",
          "86af059bad1e5ab2e6279af7"};
}

BundledFamily family_named(const std::string& name) {
  if (name == "smm") return smm_family();
  if (name == "helmholtz") return helmholtz_family<double>();
  if (name == "helmholtz_fp32") return helmholtz_family<float>();
  if (name == "transpose") return transpose_family();
  throw InputError("the plan is for the family " + name + ", which needs a newer Launchfit");
}

/// A task must not depend on the variables of whoever submitted it, nor write a profile itself.
Options detached_options() {
  Options options;
  options.output_sizes = false;
  options.use_environment = false;
  return options;
}

Outline outline_of(const FamilyJob& job) {
  const FamilySpace& family = job.family;
  const auto first = std::ranges::find_if(
      family.ranking, [&](const Parameters& ranked) { return family.space.contains(ranked); });
  return {family.space,
          first == family.ranking.end() ? family.space.list(1).front() : *first,
          family.name,
          family.index,
          family.size,
          SearchKind::Model,
          job.options.search.stop};
}

class FamilyTarget final : public ITuningTarget {
 public:
  FamilyTarget(const Work& work, const model::Device& planned)
      : work_(work),
        family_(family_named(work.family)),
        described_(detached_options(), std::make_unique<DescribedPlatform>(
                                           std::vector{planned.description()}, nullptr)) {}

  [[nodiscard]] std::string title() const override { return work_.family; }
  [[nodiscard]] std::vector<SizeAxis> axes() const override { return family_.axes; }

  [[nodiscard]] std::string digest(std::string_view /*stored*/) const override {
    return digest_of(work_.family + kernels_version);
  }

  [[nodiscard]] Outline outline(const Shape& shape) const override {
    return outline_of(family_.bare_job(planning_, shape));
  }

  [[nodiscard]] std::string build(const Shape& shape, std::string_view /*stored*/) const override {
    return stored_fingerprint_of(planning_.problem_of(family_.bare_job(planning_, shape), nullptr));
  }

  [[nodiscard]] Rate rate(const TunedVariant& winner) const override {
    return {family_.amount(winner) / winner.time_us.value_or(1) / 1e3, family_.unit};
  }

  [[nodiscard]] TaskResult tune(const Assignment& assignment) const override {
    cudart::check(cudaSetDevice(assignment.device), "choosing the GPU");
    const Service service{detached_options()};
    const VariantCache cache{service, {}};
    const Target target = store_of(service).target(this_module_runtime());
    TaskResult result;
    family_.with_sample(
        cache, assignment.task.shape, [&](const FamilyJob& job, CUstream_st* stream) {
          const Outline outline = outline_of(job);
          TuningProblem problem = cache.problem_of(job, stream);
          problem.space = part_of(problem.space, assignment.task.part, outline.first);
          TuningOptions options = options_of(job);
          SearchOptions search = search_for(work_, outline, assignment);
          search.ranking = std::move(options.search.ranking);
          std::erase_if(search.ranking,
                        [&](const Parameters& each) { return !outline.space.contains(each); });
          // A ranking is tried before the searcher is asked, and may be the whole space.
          if (!search.history.empty() && search.ranking.size() > most_ranked_when_warm)
            search.ranking.resize(most_ranked_when_warm);
          options.timing.flush_l2 = options.timing.flush_l2 || work_.flushes_l2;
          options.search = std::move(search);
          const RunFingerprint fingerprint{digest({}),
                                           stored_fingerprint_of(problem),
                                           assignment.task.size + (work_.flushes_l2 ? " cold" : ""),
                                           gpu_text(target.device.key()),
                                           Nvrtc{}.title(),
                                           family_.first_source};
          CudaBackendFactory backends;
          result =
              run_in_process(problem, options, {work_.deadline_s, work_.compile_deadline_s},
                             assignment, {backends, target, assignment.observer, {}, fingerprint});
        });
    return result;
  }

 private:
  const Work& work_;
  BundledFamily family_;
  Service described_;
  VariantCache planning_{described_, {}};
};

}  // namespace

std::unique_ptr<ITuningTarget> family_target(const Work& work, const model::Device& planned) {
  return std::make_unique<FamilyTarget>(work, planned);
}

}  // namespace launchfit::detail::inline campaign
