#include <algorithm>
#include <cmath>

#include "bindings/c/handles.hpp"

using namespace launchfit;
using namespace launchfit::detail;

struct launchfit_problem {
  TuningProblem problem;
  TuningOptions options{};
  std::vector<std::string> names{};
  /// Made when it is tuned, since only then is the default configuration known.
  std::vector<std::function<Check(const Space&)>> checks{};
  Variant best{};

  [[nodiscard]] TuningProblem completed(CUstream_st* stream) const {
    TuningProblem whole = problem;
    whole.stream = stream;
    for (const auto& make : checks) whole.checks.push_back(make(problem.space));
    return whole;
  }
};

namespace {

const Variant& variant_for(const launchfit_variant* variant) {
  return *reinterpret_cast<const Variant*>(not_null(variant, "variant"));
}

template <typename T>
std::function<Check(const Space&)> check_of(void* output, const void* expected, std::size_t count,
                                            const Tolerance& tolerance) {
  T* const first = static_cast<T*>(output);
  if (expected == nullptr)
    return [=](const Space& space) {
      return Check::configuration(first, count, space.list(1).front(), tolerance);
    };
  const T* const values = static_cast<const T*>(expected);
  return [check = Check::values(first, std::vector<T>(values, values + count), tolerance)](
             const Space& /*space*/) { return check; };
}

}  // namespace

launchfit_status launchfit_variant_parameter(const launchfit_variant* variant, const char* name,
                                             int64_t* value) {
  return status_of([&] {
    *not_null(value, "value") =
        variant_for(variant).parameters.get<std::int64_t>(not_null(name, "name"));
  });
}

launchfit_status launchfit_variant_text(const launchfit_variant* variant, char** text) {
  return status_of([&] { return_text(variant_for(variant).parameters.text(), text); });
}

launchfit_status launchfit_variant_launch(const launchfit_variant* variant,
                                          launchfit_launch* launch) {
  return status_of([&] { *not_null(launch, "launch") = to_c(variant_for(variant).launch); });
}

launchfit_status launchfit_problem_create(const char* name, int index, const char* version,
                                          int64_t x, int64_t y, int64_t z,
                                          launchfit_launcher launcher, void* user,
                                          launchfit_problem** problem) {
  return status_of([&] {
    not_null(launcher, "launcher");
    not_null(problem, "problem");
    const auto launch = [=](const Variant& variant, CUstream_st* stream) {
      if (const int result = launcher(to_c(variant), stream, user); result != 0)
        throw Error("its launcher returned " + std::to_string(result));
    };
    *problem = new launchfit_problem{{.launch = launch,
                                      .size = {x, y, z},
                                      .name = not_null(name, "name"),
                                      .index = index,
                                      .version = text_or_empty(version)}};
  });
}

void launchfit_problem_destroy(launchfit_problem* problem) { delete problem; }

launchfit_status launchfit_problem_add_parameter(launchfit_problem* problem, const char* name,
                                                 const int64_t* values, size_t count) {
  return status_of([&] {
    not_null(values, "values");
    not_null(problem, "problem")
        ->problem.space.add(not_null(name, "name"), std::vector<Value>(values, values + count));
    problem->names.emplace_back(name);
  });
}

launchfit_status launchfit_problem_require(launchfit_problem* problem, const char* label,
                                           int (*rule)(const int64_t* values, void* user),
                                           void* user) {
  return status_of([&] {
    not_null(problem, "problem");
    not_null(rule, "rule");
    problem->problem.space.require_values(
        not_null(label, "label"), problem->names, [=](const std::vector<Value>& values) {
          std::vector<std::int64_t> numbers(values.size());
          std::ranges::transform(values, numbers.begin(), &Value::as<std::int64_t>);
          return rule(numbers.data(), user) != 0;
        });
  });
}

launchfit_status launchfit_problem_check(launchfit_problem* problem, launchfit_type type,
                                         void* output, const void* expected, size_t count,
                                         double absolute, double relative) {
  return status_of([&] {
    constexpr std::array by_type{&check_of<float>, &check_of<double>, &check_of<std::int32_t>,
                                 &check_of<std::int64_t>, &check_of<std::uint8_t>};
    const auto position = static_cast<std::size_t>(type);
    if (position >= by_type.size())
      throw ArgumentError("the type is unknown; pass a launchfit_type");
    not_null(problem, "problem")
        ->checks.push_back(
            by_type[position](not_null(output, "output"), expected, count, {absolute, relative}));
  });
}

launchfit_status launchfit_problem_add_in_place(launchfit_problem* problem, void* data,
                                                size_t bytes) {
  return status_of([&] {
    not_null(problem, "problem")
        ->problem.in_place.emplace_back(static_cast<std::byte*>(not_null(data, "data")), bytes);
  });
}

launchfit_status launchfit_problem_add_scratch(launchfit_problem* problem, void* data,
                                               size_t bytes) {
  return status_of([&] {
    not_null(problem, "problem")
        ->problem.scratch.emplace_back(static_cast<std::byte*>(not_null(data, "data")), bytes);
  });
}

launchfit_status launchfit_problem_set_budget(launchfit_problem* problem, size_t trials,
                                              double seconds) {
  return status_of([&] {
    if (std::isnan(seconds) || seconds < 0) throw ArgumentError("seconds must be 0 or more");
    StopRules& stop = not_null(problem, "problem")->options.search.stop;
    stop = {};
    if (trials > 0) stop.trials = trials;
    if (seconds > 0) stop.time = std::chrono::duration<double>{seconds};
  });
}

launchfit_status launchfit_tune(launchfit_service* service, launchfit_problem* problem,
                                CUstream_st* stream, launchfit_runtime runtime,
                                const launchfit_variant** best) {
  return status_of([&] {
    not_null(problem, "problem");
    not_null(best, "best");
    problem->best = tune(not_null(service, "service")->service, problem->completed(stream),
                         problem->options, runtime_of(runtime))
                        .best()
                        .variant;
    *best = to_c(problem->best);
  });
}

launchfit_status launchfit_serve_or_tune(launchfit_service* service, launchfit_problem* problem,
                                         CUstream_st* stream, launchfit_runtime runtime,
                                         const launchfit_variant** best) {
  return status_of([&] {
    not_null(problem, "problem");
    not_null(best, "best");
    problem->best = serve_or_tune(not_null(service, "service")->service, problem->completed(stream),
                                  problem->options, runtime_of(runtime));
    *best = to_c(problem->best);
  });
}
