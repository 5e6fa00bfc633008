#include <launchfit/tuner.hpp>

#include "service/device/fork_guard.hpp"
#include "tuning/src/in_process_tuning.hpp"
#include "tuning/src/log_observer.hpp"
#include "tuning/src/with_service.hpp"

namespace launchfit {

using namespace detail;

TuningResult tune(const TuningProblem& problem, const TuningOptions& options,
                  CallerRuntime runtime) {
  const Task task{problem, options};
  watch_for_forks();
  const std::unique_ptr<IPlatform> platform = make_cuda_platform();
  const int ordinal = platform->current_device();
  const DeviceDescription device = platform->describe(ordinal);
  LogObserver log{{.log_sink = options.log_sink}, task.title(), task.logs_trials};
  CudaBackendFactory backends;
  TuningResult result =
      tune_in_process(task, {backends, {*platform, ordinal, device, runtime}, log}).result;
  log.on_end(result);
  return result;
}

TuningResult tune(const IKernelSizeOptimizer& service, const TuningProblem& problem,
                  const TuningOptions& options, CallerRuntime runtime) {
  CudaBackendFactory backends;
  return tune_in(backends, service, problem, options, runtime);
}

Variant serve_or_tune(const IKernelSizeOptimizer& service, const TuningProblem& problem,
                      const TuningOptions& options, CallerRuntime runtime) {
  CudaBackendFactory backends;
  return serve_or_tune_in(backends, service, problem, options, runtime);
}

Variant serve_or_predict(const IKernelSizeOptimizer& service, const TuningProblem& problem,
                         const TuningOptions& options, CallerRuntime runtime) {
  CudaBackendFactory backends;
  return serve_or_predict_in(backends, service, problem, options, runtime);
}

}  // namespace launchfit
