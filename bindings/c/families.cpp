#include "bindings/c/handles.hpp"

using namespace launchfit;
using namespace launchfit::detail;

namespace {

static_assert(LAUNCHFIT_ZYX == static_cast<int>(Permutation::ZYX));

const KernelLibrary& library_of(const launchfit_service* service) {
  return not_null(service, "service")->library;
}

template <typename Shape>
launchfit_status tune_family(const launchfit_service* service, const Shape& shape) {
  // `best` throws if nothing won.
  return status_of([&] { std::ignore = tune(library_of(service), shape).best(); });
}

}  // namespace

launchfit_status launchfit_transpose(const launchfit_service* service, int64_t x, int64_t y,
                                     int64_t z, int element_bytes,
                                     launchfit_permutation permutation, const void* input,
                                     void* output, CUstream_st* stream) {
  return status_of([&] {
    transpose(library_of(service),
              {{x, y, z}, element_bytes, static_cast<Permutation>(permutation)}, input, output,
              stream);
  });
}

// NOLINTBEGIN(readability-non-const-parameter): the kernels write through them.
launchfit_status launchfit_helmholtz(const launchfit_service* service, int lx, int64_t elements,
                                     double* w, const double* u, const double* dx, const double* dy,
                                     const double* dz, const double* h1, const double* g11,
                                     const double* g22, const double* g33, const double* g12,
                                     const double* g13, const double* g23, CUstream_st* stream) {
  return status_of([&] {
    helmholtz(library_of(service), {lx, elements},
              {w, u, dx, dy, dz, h1, g11, g22, g33, g12, g13, g23}, stream);
  });
}

launchfit_status launchfit_helmholtz_fp32(const launchfit_service* service, int lx,
                                          int64_t elements, float* w, const float* u,
                                          const float* dx, const float* dy, const float* dz,
                                          const float* h1, const float* g11, const float* g22,
                                          const float* g33, const float* g12, const float* g13,
                                          const float* g23, CUstream_st* stream) {
  return status_of([&] {
    helmholtz_fp32(library_of(service), {lx, elements},
                   {w, u, dx, dy, dz, h1, g11, g22, g33, g12, g13, g23}, stream);
  });
}

launchfit_status launchfit_smm(const launchfit_service* service, int m, int n, int k,
                               const int32_t* triples, int count, const double* a, const double* b,
                               double* c, CUstream_st* stream) {
  return status_of([&] { smm(library_of(service), {m, n, k}, {triples, count, a, b, c}, stream); });
}
// NOLINTEND(readability-non-const-parameter)

launchfit_status launchfit_tune_transpose(launchfit_service* service, int64_t x, int64_t y,
                                          int64_t z, int element_bytes,
                                          launchfit_permutation permutation) {
  return tune_family(
      service, TransposeShape{{x, y, z}, element_bytes, static_cast<Permutation>(permutation)});
}

launchfit_status launchfit_tune_helmholtz(launchfit_service* service, int lx, int64_t elements) {
  return tune_family(service, HelmholtzShape{lx, elements});
}

launchfit_status launchfit_tune_helmholtz_fp32(launchfit_service* service, int lx,
                                               int64_t elements) {
  return status_of([&] { std::ignore = tune_fp32(library_of(service), {lx, elements}).best(); });
}

launchfit_status launchfit_tune_smm(launchfit_service* service, int m, int n, int k) {
  return tune_family(service, SmmShape{m, n, k});
}
