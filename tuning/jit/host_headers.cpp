#include "tuning/jit/host_headers.hpp"

#include <map>

namespace launchfit::detail::inline tuning {
namespace {

/// NVRTC declares the device's part of these by itself.
constexpr const char* built_in_header =
    "namespace std { typedef unsigned long size_t; typedef long ptrdiff_t; }\n";

/// libcu++ declares the types and the macros of their limits globally too.
constexpr const char* integers_header = R"(#pragma once
#include <cuda/std/cstdint>
#define LAUNCHFIT_INTEGERS(name) using ::int##name##_t; using ::uint##name##_t;
#define LAUNCHFIT_WIDTH(bits) LAUNCHFIT_INTEGERS(bits) LAUNCHFIT_INTEGERS(_fast##bits) LAUNCHFIT_INTEGERS(_least##bits)
namespace std {
typedef unsigned long size_t;
LAUNCHFIT_WIDTH(8) LAUNCHFIT_WIDTH(16) LAUNCHFIT_WIDTH(32) LAUNCHFIT_WIDTH(64)
LAUNCHFIT_INTEGERS(ptr) LAUNCHFIT_INTEGERS(max)
}
#undef LAUNCHFIT_WIDTH
#undef LAUNCHFIT_INTEGERS
)";

constexpr const char* real_limits_header = "#include <cuda/std/cfloat>\n";
constexpr const char* integer_limits_header = "#include <cuda/std/climits>\n";

constexpr const char* library_header = R"(#pragma once
namespace std {
typedef unsigned long size_t;
using ::abs; using ::labs; using ::llabs; using ::malloc; using ::free; using ::memcpy; using ::memset; using ::printf;
}
)";

/// The real <cuda.h> declares host functions, which NVRTC refuses.
constexpr const char* driver_header = R"(#pragma once
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
typedef unsigned cuuint32_t;
typedef unsigned long long cuuint64_t;
typedef unsigned long long CUdeviceptr;
struct alignas(__CUDACC_VER_MAJOR__ < 13 ? 64 : 128) CUtensorMap_st { cuuint64_t opaque[16]; };
typedef CUtensorMap_st CUtensorMap;
)";

constexpr const char* runtime_header = R"(
#ifndef CUDART_VERSION
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif
typedef unsigned uint;
typedef unsigned short ushort;
)";

/// NVRTC has these functions built in. Including <cuda/std/cmath> would take most of a second.
constexpr const char* mathematics_header = R"(#pragma once
#define LAUNCHFIT_USE(a, b, c, d) using ::a; using ::a##f; using ::b; using ::b##f; using ::c; using ::c##f; using ::d; using ::d##f;
namespace std {
LAUNCHFIT_USE(fabs, fmin, fmax, fdim) LAUNCHFIT_USE(fma, fmod, remainder, remquo)
LAUNCHFIT_USE(floor, ceil, trunc, round) LAUNCHFIT_USE(lround, llround, nearbyint, rint)
LAUNCHFIT_USE(lrint, llrint, copysign, nextafter) LAUNCHFIT_USE(sqrt, cbrt, hypot, pow)
LAUNCHFIT_USE(exp, exp2, expm1, log) LAUNCHFIT_USE(log2, log10, log1p, logb)
LAUNCHFIT_USE(ilogb, frexp, ldexp, modf) LAUNCHFIT_USE(scalbn, scalbln, nan, atan2)
LAUNCHFIT_USE(sin, cos, tan, erf) LAUNCHFIT_USE(asin, acos, atan, erfc)
LAUNCHFIT_USE(sinh, cosh, tanh, lgamma) LAUNCHFIT_USE(asinh, acosh, atanh, tgamma)
using ::abs; using ::isnan; using ::isinf; using ::isfinite; using ::signbit;
}
#undef LAUNCHFIT_USE
#ifndef M_PI
#define M_PI 3.141592653589793
#endif
#ifndef M_E
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#define HUGE_VAL static_cast<double>(INFINITY)
#endif
)";

}  // namespace

const char* host_header(std::string_view name) {
  const std::map<std::string_view, const char*> headers{
      {"stdint.h", integers_header},        {"cstdint", integers_header},
      {"inttypes.h", integers_header},      {"stddef.h", built_in_header},
      {"cstddef", built_in_header},         {"math.h", mathematics_header},
      {"cmath", mathematics_header},        {"float.h", real_limits_header},
      {"cfloat", real_limits_header},       {"limits.h", integer_limits_header},
      {"climits", integer_limits_header},   {"assert.h", built_in_header},
      {"cassert", built_in_header},         {"stdio.h", library_header},
      {"cstdio", library_header},           {"stdlib.h", library_header},
      {"cstdlib", library_header},          {"string.h", library_header},
      {"cstring", library_header},          {"cuda.h", driver_header},
      {"cuda_runtime.h", runtime_header},   {"device_launch_parameters.h", built_in_header},
      {"hip/hip_runtime.h", runtime_header}};
  const auto found = headers.find(name);
  return found == headers.end() ? nullptr : found->second;
}

}  // namespace launchfit::detail::inline tuning
