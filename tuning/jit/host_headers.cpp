#include "tuning/jit/host_headers.hpp"

#include <map>

namespace launchfit::detail::inline tuning {
namespace {

/// NVRTC declares the device's part of these by itself.
constexpr const char* built_in_header =
    "namespace std { typedef unsigned long size_t; typedef long ptrdiff_t; }\n";

/// The types are those of <cuda/std/cstdint>, which may be included too.
constexpr const char* integers_header = R"(#pragma once
#define LAUNCHFIT_INTEGER(name, type) typedef type name; namespace std { using ::name; }
LAUNCHFIT_INTEGER(int8_t, signed char) LAUNCHFIT_INTEGER(uint8_t, unsigned char)
LAUNCHFIT_INTEGER(int16_t, short) LAUNCHFIT_INTEGER(uint16_t, unsigned short)
LAUNCHFIT_INTEGER(int32_t, int) LAUNCHFIT_INTEGER(uint32_t, unsigned)
LAUNCHFIT_INTEGER(int64_t, long long) LAUNCHFIT_INTEGER(uint64_t, unsigned long long)
LAUNCHFIT_INTEGER(intptr_t, long long) LAUNCHFIT_INTEGER(uintptr_t, unsigned long long)
LAUNCHFIT_INTEGER(size_t, unsigned long)
#undef LAUNCHFIT_INTEGER
#ifndef INT32_MAX
#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 0xffffffffU
#define INT64_MAX 0x7fffffffffffffffLL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 0xffffffffffffffffULL
#endif
)";

constexpr const char* runtime_header = "typedef unsigned uint; typedef unsigned short ushort;\n";

constexpr const char* mathematics_header = R"(#pragma once
namespace std {
using ::abs; using ::fabs; using ::fmin; using ::fmax; using ::fma; using ::fmod; using ::copysign;
using ::floor; using ::ceil; using ::round; using ::trunc; using ::sqrt; using ::cbrt; using ::hypot;
using ::pow; using ::exp; using ::exp2; using ::log; using ::log2; using ::log10; using ::erf;
using ::sin; using ::cos; using ::tan; using ::asin; using ::acos; using ::atan; using ::atan2;
using ::sinh; using ::cosh; using ::tanh; using ::isnan; using ::isinf; using ::isfinite;
}
#ifndef M_PI
#define M_PI 3.141592653589793
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
)";

constexpr const char* real_limits_header = R"(#pragma once
#ifndef FLT_MAX
#define FLT_MAX 3.402823466e+38F
#define FLT_MIN 1.175494351e-38F
#define FLT_EPSILON 1.192092896e-7F
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.220446049250313e-16
#endif
)";

constexpr const char* integer_limits_header = R"(#pragma once
#ifndef INT_MAX
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define LLONG_MAX 0x7fffffffffffffffLL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 0xffffffffffffffffULL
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
      {"cassert", built_in_header},         {"stdio.h", built_in_header},
      {"cstdio", built_in_header},          {"stdlib.h", built_in_header},
      {"cstdlib", built_in_header},         {"string.h", built_in_header},
      {"cstring", built_in_header},         {"cuda.h", built_in_header},
      {"cuda_runtime.h", runtime_header},   {"device_launch_parameters.h", built_in_header},
      {"hip/hip_runtime.h", runtime_header}};
  const auto found = headers.find(name);
  return found == headers.end() ? nullptr : found->second;
}

}  // namespace launchfit::detail::inline tuning
