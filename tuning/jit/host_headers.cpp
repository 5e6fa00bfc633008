#include "tuning/jit/host_headers.hpp"

#include <spdlog/fmt/fmt.h>

#include <map>

namespace launchfit::detail::inline tuning {

namespace {

/// NVRTC has these built in, and libcu++ lacks some.
constexpr const char* library_header = R"(
namespace std {
typedef unsigned long size_t;
using ::abs; using ::labs; using ::llabs; using ::malloc; using ::free; using ::memcpy; using ::memset; using ::printf;
}
)";

/// Under NVRTC, libcu++'s <cfloat> is empty.
constexpr const char* real_limits_header = R"(#pragma once
#ifndef FLT_MAX
#define FLT_RADIX 2
#define FLT_MAX 3.402823466e+38F
#define FLT_MIN 1.175494351e-38F
#define FLT_TRUE_MIN 1.401298464e-45F
#define FLT_EPSILON 1.192092896e-7F
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_TRUE_MIN 4.9406564584124654e-324
#define DBL_EPSILON 2.220446049250313e-16
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#endif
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

/// NVRTC has these functions built in. Those of libcu++ would be ambiguous beside them after `using
/// namespace std`, and it lacks the constants. `all_of_cmath` leaves the functions to it.
constexpr const char* mathematics_header = R"(#pragma once
#define LAUNCHFIT_USE(a, b, c, d) using ::a; using ::a##f; using ::b; using ::b##f; using ::c; using ::c##f; using ::d; using ::d##f;
#ifndef LAUNCHFIT_ALL_OF_CMATH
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
#endif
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

// Earlier releases took these three on a machine that has NVRTC and none of the toolkit's headers.

constexpr const char* sizes_header =
    "namespace std { typedef unsigned long size_t; typedef long ptrdiff_t; }\n";

/// The types are those of <cuda/std/cstdint>, which may be included too.
constexpr const char* integers_header = R"(#pragma once
#define LAUNCHFIT_INTEGERS(name, type) typedef signed type int##name##_t; typedef unsigned type uint##name##_t; \
  namespace std { using ::int##name##_t; using ::uint##name##_t; }
#define LAUNCHFIT_WIDTH(bits, type) \
  LAUNCHFIT_INTEGERS(bits, type) LAUNCHFIT_INTEGERS(_fast##bits, type) LAUNCHFIT_INTEGERS(_least##bits, type)
LAUNCHFIT_WIDTH(8, char) LAUNCHFIT_WIDTH(16, short) LAUNCHFIT_WIDTH(32, int) LAUNCHFIT_WIDTH(64, long long)
LAUNCHFIT_INTEGERS(ptr, long long) LAUNCHFIT_INTEGERS(max, long long)
#undef LAUNCHFIT_WIDTH
#undef LAUNCHFIT_INTEGERS
namespace std { typedef unsigned long size_t; }
#ifndef INT32_MAX
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 0xffffffffU
#define INT64_MAX 0x7fffffffffffffffLL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 0xffffffffffffffffULL
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX 0xffffffffffffffffUL
#define INT32_C(number) number
#define UINT32_C(number) number##U
#define INT64_C(number) number##LL
#define UINT64_C(number) number##ULL
#endif
)";

constexpr const char* integer_limits_header = R"(#pragma once
#ifndef INT_MAX
#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xffffffffffffffffUL
#define LLONG_MAX 0x7fffffffffffffffLL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 0xffffffffffffffffULL
#endif
)";

/// Only the names of C, since `using namespace std` must not bring in others, such as `byte`.
std::string names_of_c_header(const std::string& standard) {
  std::string names = standard == "climits" ? "" : "using ::size_t; using ::ptrdiff_t; ";
  if (standard != "cstdint") return names;
  for (const char* const sign : {"", "u"}) {
    names += fmt::format("using ::{0}intptr_t; using ::{0}intmax_t; ", sign);
    for (const int bits : {8, 16, 32, 64})
      names += fmt::format(
          "using ::{0}int{1}_t; using ::{0}int_fast{1}_t; using ::{0}int_least{1}_t; ", sign, bits);
  }
  return names;
}

/// The name that libcu++ gives it, as `cstdint` for `stdint.h`.
std::string standard_name(std::string_view name) {
  if (name == "inttypes.h" || name == "cinttypes") return "cstdint";
  return name.ends_with(".h") ? fmt::format("c{}", name.substr(0, name.size() - 2))
                              : std::string{name};
}

}  // namespace

std::optional<std::string> host_header(std::string_view name, const FindHeader& find) {
  const std::map<std::string_view, const char*> built_in{{"cmath", mathematics_header},
                                                         {"cfloat", real_limits_header},
                                                         {"cstdio", library_header},
                                                         {"cstdlib", library_header},
                                                         {"cstring", library_header},
                                                         {"cassert", ""},
                                                         {"cstdbool", ""},
                                                         {"cuda.h", driver_header},
                                                         {"cuda_runtime.h", runtime_header},
                                                         {"device_launch_parameters.h", ""},
                                                         {"hip/hip_runtime.h", runtime_header}};
  const std::string standard = standard_name(name);
  for (const std::string_view key : {name, std::string_view{standard}}) {
    if (built_in.contains(key)) return built_in.at(key);
  }
  const std::map<std::string_view, const char*> without_toolkit{
      {"cstddef", sizes_header}, {"cstdint", integers_header}, {"climits", integer_limits_header}};
  if (without_toolkit.contains(standard)) {
    if (!find("cuda/std/" + standard)) return without_toolkit.at(standard);
    return fmt::format("#include <cuda/std/{}>\nnamespace std {{ {} }}\n", standard,
                       names_of_c_header(standard));
  }
  // CUDA 13.0 has <algorithm> only under the second name.
  for (const std::string& own : {"cuda/std/" + standard, "cuda/std/__" + standard + "_"}) {
    if (find(own))
      return fmt::format(
          "#include <{}>\nnamespace cuda {{ namespace std {{}} }}\n"
          "namespace std {{ using namespace cuda::std; }}\n",
          own);
  }
  return std::nullopt;
}

}  // namespace launchfit::detail::inline tuning
