// Types, against the toolkit's own conversions and the compiler's own layouts.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "tests/support/matchers.hpp"
#include "tests/tuning/problem_samples.hpp"
#include "tuning/check/inspection.hpp"
#include "tuning/jit/source_text.hpp"
#include "tuning/problem/packing.hpp"

namespace launchfit::test {
namespace {

detail::DataType data_type(const char* name) {
  return detail::type_named(name).value_or(detail::DataType{});
}

template <typename Real, typename Bits>
void expect_conversions_of(const char* name) {
  const inspection::NarrowFormat format{elements_at(nullptr, data_type(name).element)};
  std::mt19937 random{1};
  int misses = 0;
  for (unsigned bits = 0; bits <= std::numeric_limits<Bits>::max(); ++bits) {
    Real real;
    std::memcpy(static_cast<void*>(&real), &bits, sizeof(Bits));
    const double value = static_cast<float>(real);
    misses +=
        std::isnan(value) ? !std::isnan(format.value_of(bits)) : format.value_of(bits) != value;
    const double tie = (value + format.value_of(bits + 1)) / 2;
    for (const double given :
         {value, tie, value * std::uniform_real_distribution{0.5, 4.0}(random)}) {
      const Real rounded{given};
      Bits wanted = 0;
      std::memcpy(&wanted, &rounded, sizeof(Bits));
      misses += std::isnan(given) ? !std::isnan(format.value_of(format.bits_of(given)))
                                  : format.bits_of(given) != wanted;
    }
  }
  EXPECT_EQ(misses, 0) << name;
}

TEST(DataTypes, NarrowRealsConvertAsTheToolkitsDo) {
  expect_conversions_of<__half, std::uint16_t>("half");
  expect_conversions_of<__nv_bfloat16, std::uint16_t>("bfloat16");
  expect_conversions_of<__nv_fp8_e4m3, std::uint8_t>("__nv_fp8_e4m3");
  expect_conversions_of<__nv_fp8_e5m2, std::uint8_t>("fp8_e5m2");
}

template <typename T>
void expect_layout_of(const char* name) {
  const auto [element, lanes, alignment] = data_type(name);
  EXPECT_EQ(std::pair(element.bytes * lanes, alignment), std::pair(sizeof(T), alignof(T))) << name;
}

TEST(DataTypes, HaveTheSizesAndAlignmentsOfCuda) {
  expect_layout_of<char3>("char3");
  expect_layout_of<uchar4>("uchar4");
  expect_layout_of<short2>("short2");
  expect_layout_of<int4>("int4");
  expect_layout_of<std::int8_t>("int8");
  expect_layout_of<std::uint16_t>("std::uint16_t");
  expect_layout_of<unsigned long long>("unsigned  long long");
  expect_layout_of<ulonglong2>("ulonglong2");
  expect_layout_of<float3>("float3");
  expect_layout_of<double2>("cuDoubleComplex");
  expect_layout_of<dim3>("dim3");
  expect_layout_of<__half2>("__half2");
  expect_layout_of<__nv_bfloat162>("__nv_bfloat162");
  expect_layout_of<__nv_fp8x4_e5m2>("__nv_fp8x4_e5m2");
  EXPECT_FALSE(detail::type_named("float5"));
}

TEST(DataTypes, IntegersKeepTheirSignAndEveryBitWhenConverted) {
  const std::int16_t narrow = -3;
  std::int64_t wide = 0;
  const auto elements = [](const void* data, const char* name) {
    return elements_at(data, data_type(name).element);
  };
  inspection::Convert{elements(&narrow, "short"), elements(&wide, "int64")}(0);
  EXPECT_EQ(wide, -3);
  const std::uint64_t odd = (1ULL << 60U) + 1;
  inspection::Convert{elements(&odd, "size_t"), elements(&wide, "int64")}(0);
  EXPECT_EQ(wide, static_cast<std::int64_t>(odd));
}

constexpr const char* struct_problem = R"(kernel: k
source: k.cu
parameters: {REAL: [double, float]}
block: 1
grid: 1
arguments:
  view:
    fields:
      flag: {type: bool, value: 1}
      later: {points_at: table}
      inner: {fields: {tag: {type: short, value: -2}, gain: {type: REAL, value: 1.5}, last: {type: char, value: 7}}}
      own: {type: float, size: 4, fill: 0}
      count: {type: int, value: 9}
  table: {type: int, size: 2, fill: 0}
)";

template <typename Real>
void expect_struct_with(const char* name) {
  struct View {
    bool flag;
    std::uint64_t later;
    struct {
      short tag;
      Real gain;
      char last;
    } inner;
    std::uint64_t own;
    int count;
  } view{};
  const detail::Instance instance = instance_of(struct_problem, "p.yaml");
  const std::vector<std::size_t> passed = instance.problem().program.calls.front().arguments;
  ASSERT_EQ(passed.size(), 2U);
  const std::vector<std::byte> bytes =
      passed_bytes(instance, passed[0], {{"REAL", name}},
                   [&](std::size_t position) { return position == passed[1] ? 100U : 200U; });
  ASSERT_EQ(bytes.size(), sizeof(view));
  std::memcpy(&view, bytes.data(), sizeof(view));
  EXPECT_EQ(std::tuple(view.flag, view.later, view.inner.tag, view.inner.gain, view.inner.last,
                       view.own, view.count),
            std::tuple(true, 100U, -2, 1.5, 7, 200U, 9));
}

TEST(DataTypes, StructsAreLaidOutAsTheCompilerDoes) {
  expect_struct_with<double>("double");
  expect_struct_with<float>("float");
}

TEST(DataTypes, MistakesInStructsAndTypesAreNamed) {
  const auto fault = [](const char* from, const char* to) {
    return thrown<InputError>(
        [&] { return instance_of(replaced(struct_problem, from, to), "p.yaml"); });
  };
  EXPECT_THAT(fault("points_at: table", "points_at: tabel"),
              says("p.yaml:10", "did you mean table"));
  EXPECT_THAT(fault("points_at: table", "points_at: view"), says("not an array"));
  EXPECT_THAT(fault("double, float", "double, fast"), says("unknown type \"fast\""));
  EXPECT_THAT(fault("{type: int, value: 9}", "{type: custom, bytes: 16, value: {data: table}}"),
              says("\"fields\""));
}

TEST(SourceText, OnlyCommentsAndSpacingAreLeftOut) {
  using detail::code_of_source;
  EXPECT_EQ(code_of_source(
                "// a \\\n b\r\n\n  int/**/x =  1'000; /* it's\n */ // \"\r\n#define A \\\n 1\n"),
            "int x = 1'000;\n#define A 1");
  for (const char* const kept : {R"(f("a  // \" /*", '"', '\'');)", "R\"x(  // )\"\n\n )x\";"})
    EXPECT_EQ(code_of_source(kept), kept);
}

}  // namespace
}  // namespace launchfit::test
