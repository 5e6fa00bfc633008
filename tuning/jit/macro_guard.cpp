#include "tuning/jit/macro_guard.hpp"

#include <spdlog/fmt/fmt.h>

namespace launchfit::detail::inline tuning {

std::string macro_definitions(const CompileJob& job) {
  std::string text = "#define LAUNCHFIT_MACROS\n";
  for (const auto& [name, value] : job.macros) text += fmt::format("#define {} {}\n", name, value);
  return text;
}

std::string without_macros(const CompileJob& job, const std::string& include) {
  std::string text = "#ifdef LAUNCHFIT_MACROS\n#undef LAUNCHFIT_MACROS\n";
  for (const auto& [name, value] : job.macros) text += fmt::format("#undef {}\n", name);
  return fmt::format("{0}{1}\n#include \"{2}\"\n#else\n{1}\n#endif\n", text, include,
                     macros_header);
}

}  // namespace launchfit::detail::inline tuning
