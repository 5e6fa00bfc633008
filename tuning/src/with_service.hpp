#pragma once

#include "tuning/evaluate/backend.hpp"

// The public functions of the same names, with a choice of backends.

namespace launchfit::detail::inline tuning {

/// Throws ArgumentError for an optimizer that has none.
IVariantStore& store_of(const IKernelSizeOptimizer& service);

TuningResult tune_in(IBackendFactory& backends, const IKernelSizeOptimizer& service,
                     const TuningProblem& problem, const TuningOptions& options,
                     const CallerRuntime& runtime);

Variant serve_or_tune_in(IBackendFactory& backends, const IKernelSizeOptimizer& service,
                         const TuningProblem& problem, const TuningOptions& options,
                         const CallerRuntime& runtime);

Variant serve_or_predict_in(IBackendFactory& backends, const IKernelSizeOptimizer& service,
                            const TuningProblem& problem, const TuningOptions& options,
                            const CallerRuntime& runtime);

}  // namespace launchfit::detail::inline tuning
