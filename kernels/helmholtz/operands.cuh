// Compiled at run time, ahead of the kernels: what every formulation of the operator reads.

#pragma once

/// The layout of `launchfit::HelmholtzFields`.
template <typename Real>
struct Fields {
  Real* w;
  const Real* u;
  const Real* dx;
  const Real* dy;
  const Real* dz;
  const Real* factors[7];  ///< In the order of `Metric`.
};

template <typename Real>
struct Gradient {
  Real r;
  Real s;
  Real t;
};

/// The factors at one point.
template <typename Real>
struct Metric {
  Real h1;
  Real g11;
  Real g22;
  Real g33;
  Real g12;
  Real g13;
  Real g23;

  /// `read` takes a factor's number.
  template <typename Read>
  static __device__ Metric from(Read read) {
    return {read(0), read(1), read(2), read(3), read(4), read(5), read(6)};
  }

  static __device__ Metric at(const Fields<Real>& fields, long long point) {
    return from([&](int factor) { return __ldg(fields.factors[factor] + point); });
  }

  [[nodiscard]] __device__ Gradient<Real> times(Gradient<Real> of) const {
    return {h1 * (g11 * of.r + g12 * of.s + g13 * of.t),
            h1 * (g12 * of.r + g22 * of.s + g23 * of.t),
            h1 * (g13 * of.r + g23 * of.s + g33 * of.t)};
  }
};
