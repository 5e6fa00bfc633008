// Measures the three kernel families on a GPU, through their plain functions, and checks every
// result against the CPU's. It also makes their shipped profile.

#include <map>

#include "tools/benchmarks/kernels/parts.hpp"

int main(int argc, char** argv) try {
  using namespace launchfit;
  using namespace launchfit::benchmarks;
  const std::map<std::string, void (*)(const KernelLibrary&)> parts{
      {"transpose", measure_transposes},
      {"helmholtz", measure_helmholtz},
      {"smm", measure_smm},
      {"roofline", measure_rooflines},
      {"untuned", measure_rule_of_thumb},
      {"banks", launch_bank_cases},
      {"tune-transpose", tune_transposes},
      {"tune-helmholtz", tune_helmholtz},
      {"tune-smm", tune_smm}};
  const std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty() ||
      !std::ranges::all_of(names, [&](const std::string& name) { return parts.contains(name); })) {
    fmt::print(stderr, "Name one or more of:");
    for (const auto& [name, part] : parts) fmt::print(stderr, " {}", name);
    fmt::print(stderr, "\nLAUNCHFIT_KERNEL_SIZE_INPUT and LAUNCHFIT_OUTPUT_FILE name profiles.\n");
    return 2;
  }
  const Service service{load_options()};
  const KernelLibrary library{service};
  // A part takes minutes, so a run that is stopped must not lose the cases that it finished.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  for (const std::string& name : names) parts.at(name)(library);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
