#include <dlfcn.h>

#include "tests/support/matchers.hpp"
#include "tests/support/process.hpp"
#include "tests/tuning/problem_samples.hpp"
#include "tuning/jit/compile_inputs.hpp"
#include "tuning/jit/host_headers.hpp"
#include "tuning/jit/nvrtc.hpp"
#include "tuning/jit/signature.hpp"

namespace launchfit::test {
namespace {

using detail::CompileJob;
using Shape = detail::ParameterShape;

class Compiling : public ::testing::Test {
 protected:
  CompileJob job_for(const std::string& problem, const char* file, const Parameters& changes = {},
                     const char* architecture = "sm_90") {
    const detail::Instance instance = instance_of(problem, folder / file);
    Variant variant{instance.space().list(1).front(), {{7, 5, 1, 48, 1, 1}}};
    for (const auto& [name, value] : changes) variant.parameters.set(name, value);
    return detail::CompileInputs{instance.problem()}.job_for(variant, architecture);
  }

  CompileJob yaml_job(const std::string& options = "[]", const Parameters& changes = {}) {
    return job_for(std::string{yaml_problem} + "options: " + options, "p.yaml", changes);
  }

  void write_kernel(const std::string& head) {
    folder.write("moody.cu", head + "\n__global__ void twice(int* out) { *out = delay; }\n");
  }

  detail::Compilation compile(const CompileJob& job) { return compile_once(job, nvrtc, cache); }

  std::vector<fs::path> entries() {
    std::vector<fs::path> files;
    for (const auto& file : fs::recursive_directory_iterator{folder / "cache"}) {
      if (file.is_regular_file()) files.push_back(file);
    }
    return files;
  }

  Folder folder;
  detail::Nvrtc nvrtc;
  detail::KernelCache cache{folder / "cache", 1U << 24U};
};

TEST_F(Compiling, TakesTemplatesRealMacrosAndHostHeaders) {
  folder.write(
      "scale.cu",
      "\xef\xbb\xbf#include <cstdint>\r\n#include <math.h>\r\n#include <cuda_runtime.h>\r\n"
      R"(
    #include <cuda/std/cstdint>
    struct Pair { int a; char b; };
    static_assert(1 / GAIN == 0.5, "");
    template <typename T, int N> __global__ void scale(T* out, T x, std::uint8_t flag, Pair pair, double) {
      *out = N * std::sqrt(x) * M_PI + uint(flag) + pair.b + UINT32_MAX;
    })");
  const detail::CompiledKernel kernel = compile(job_for(ktt_problem, "p.json")).kernel;
  EXPECT_THAT(kernel.entries.at(0).symbol, says("scaleIfLi48E"));
  std::vector<Shape> given{{Shape::Kind::Integer, 8},
                           {Shape::Kind::Real, 4},
                           {Shape::Kind::Integer, 1},
                           {Shape::Kind::Opaque, 8},
                           {Shape::Kind::Real, 8}};
  EXPECT_EQ(detail::signature_fault(kernel.entries.at(0).signature, given), std::nullopt);
  given[1].kind = Shape::Kind::Integer;
  EXPECT_THAT(detail::signature_fault(kernel.entries.at(0).signature, given).value_or(""),
              says("argument 2 is an integer of 32 bits", "takes a float"));
  EXPECT_EQ(::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr) << "a fork could not follow";
}

TEST_F(Compiling, TheUsualCHeadersNeedNoToolkit) {
  std::string head;
  for (const char* const name : {"stdint.h", "climits", "cstddef", "cfloat", "math.h"})
    head += detail::host_header(name, [](const std::string& /*name*/) {
              return std::nullopt;
            }).value_or("#error\n");
  write_kernel(
      head + "static_assert(std::uint8_t(UINT8_MAX) == UCHAR_MAX && sizeof(std::ptrdiff_t) == 8);");
  EXPECT_THAT(head, Not(says("#include")));
  EXPECT_FALSE(compile(yaml_job()).kernel.cubin.empty());
}

TEST_F(Compiling, DefinesKernelTunersMacros) {
  folder.write(
      "sum.cu",
      R"(static_assert(kernel_tuner == 1 && grid_size_y == 5 && block_size_x == 48 && block_size_z == 1, "");
    __global__ void sum(int* out) {
      #pragma unroll loop_unroll_factor_k  // 0 is no factor
      for (int k = 0; k < *out; ++k) out[k + 1] = tile;
    })");
  const CompileJob automatic = job_for(kernel_tuner_problem, "p.json");
  const CompileJob by_two = job_for(kernel_tuner_problem, "p.json", {{"loop_unroll_factor_k", 2}});
  EXPECT_THAT(automatic.text, Not(says("#pragma")));
  EXPECT_THAT(by_two.text, says("constexpr int loop_unroll_factor_k = 2;", "#pragma"));
  EXPECT_NE(compile(automatic).kernel.cubin, compile(by_two).kernel.cubin);
}

TEST_F(Compiling, ErrorsHaveTheSourcesOwnLines) {
  write_kernel("\nint broken = ;");
  EXPECT_THAT(thrown<detail::CompileFailure>([&] { return compile(yaml_job()); }),
              says("moody.cu(2): error"));
  EXPECT_THAT(thrown<InputError>([&] { return compile(yaml_job("[--no-such]")); }),
              says("--no-such", "options"));
}

TEST_F(Compiling, OptionsInOneStringAreTakenApart) {
  write_kernel("");
  EXPECT_THAT(yaml_job(R"(-arch=sm_80 -DA=1  -Xptxas -O1 -DB="c -d")").options,
              ElementsAre("-DA=1", "-Xptxas=-O1", R"(-DB="c -d")", "--gpu-architecture=sm_90"));
}

TEST_F(Compiling, TheKeyCoversAllThatMatters) {
  fs::create_directory(folder / "inc");
  folder.write("inc/outer.h", "  # include \"inner.h\"");
  folder.write("inc/inner.h", "// 1");
  write_kernel("#include <outer.h>");
  const auto key = [](const CompileJob& job, const char* version = "13.0") {
    return cache_key(job, version);
  };
  const std::string first = key(yaml_job("[-I, inc]"));
  EXPECT_EQ(key(yaml_job("[-Iinc, -arch=sm_70]", {{"mood", 4}})), first) << "nothing reads mood";
  std::set<std::string> keys{
      first,
      key(yaml_job("[-Iinc]", {{"delay", 10}})),
      key(yaml_job("[-Iinc, -DA]")),
      key(yaml_job("[-Iinc]"), "13.1"),
      key(yaml_job("[-Iinc, -arch=sm_90a]")),
      key(job_for(std::string{yaml_problem} + "options: -Iinc", "p.yaml", {}, "sm_80"))};
  const CompileJob before_edit = yaml_job("[-Iinc]");
  folder.write("inc/inner.h", "// 2");
  keys.insert(key(yaml_job("[-Iinc]")));
  write_kernel("#include <outer.h> ");
  keys.insert(key(yaml_job("[-Iinc]")));
  EXPECT_EQ(keys.size(), 8U);

  EXPECT_THAT(thrown<InputError>([&] { return compile(before_edit); }),
              says("inner.h", "has changed"));
  EXPECT_FALSE(fs::exists(folder / "cache"));
}

TEST_F(Compiling, TheDigestThatJournalsAndProfilesStoreNeverChanges) {
  folder.write("a.h", "// A header.");
  folder.write("scale.cu", "#include \"a.h\"");
  folder.write("sum.cu", "");
  EXPECT_EQ(
      detail::CompileInputs{instance_of(ktt_problem, folder / "p.json").problem()}.exact_digest(),
      "7e9e067d226845ed60ec1edc");
  EXPECT_EQ(detail::CompileInputs{instance_of(kernel_tuner_problem, folder / "p.json").problem()}
                .exact_digest(),
            "fff01d79f892b47be9e624b9");
}

TEST_F(Compiling, MacrosThatHideNamesAreHandled) {
  write_kernel("#define JOIN(a, b) a##b");
  EXPECT_THAT(yaml_job().text, says("#define mood 0"));
  folder.write("chosen.h", "");
  write_kernel("#define HEADER \"chosen.h\"\n#include HEADER");
  EXPECT_EQ(yaml_job().headers.size(), 1U);
  compile(yaml_job());
  EXPECT_FALSE(compile(yaml_job()).was_cached);
}

TEST_F(Compiling, EightProcessesShareACacheAndDamageIsAMiss) {
  write_kernel("");
  std::vector<pid_t> children(8);
  for (pid_t& child : children)
    child = start_child([&] { EXPECT_FALSE(compile(yaml_job()).kernel.cubin.empty()); });
  for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
  const detail::Compilation kept = compile(yaml_job());
  EXPECT_TRUE(kept.was_cached);
  ASSERT_EQ(entries().size(), 1U);

  std::string entry = contents(entries().front());
  entry[entry.size() / 2] ^= 1;
  for (const std::string& damaged : {entry, std::string{}}) {
    folder.write(entries().front(), damaged);
    const detail::Compilation again = compile(yaml_job());
    EXPECT_FALSE(again.was_cached);
    EXPECT_EQ(again.kernel.cubin, kept.kernel.cubin);
  }
}

TEST_F(Compiling, TheCacheStaysWithinItsBoundAndKeepsWhatIsInUse) {
  constexpr std::size_t bound = 16 * 5000UL;
  const detail::KernelCache small{folder / "cache", bound};
  const detail::CompiledKernel kernel{std::vector<std::uint8_t>(1000), {{"k"}}};
  small.keep("favourite", kernel);
  const fs::path foreign =
      folder.write(entries().front().replace_filename("notes.txt"), std::string(9000, 'x'));
  for (int i = 0; i < 300; ++i) {
    small.keep(std::to_string(i), kernel);
    ASSERT_TRUE(small.find("favourite")) << i;
  }
  EXPECT_TRUE(fs::remove(foreign));
  std::size_t total = 0;
  for (const fs::path& file : entries()) total += fs::file_size(file);
  EXPECT_TRUE(total > bound / 2 && total <= bound) << total;
}

TEST_F(Compiling, ACacheThatCannotBeWrittenCostsAWarning) {
  write_kernel("");
  const detail::Compilation made =
      compile_once(yaml_job(), nvrtc, {folder / "moody.cu/cache", 1U << 24U});
  EXPECT_FALSE(made.kernel.cubin.empty());
  EXPECT_THAT(made.cache_fault, says("LAUNCHFIT_CACHE_DIR"));
}

}  // namespace
}  // namespace launchfit::test
