#include "tuning/jit/compiler_output.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/jit/signature.hpp"
#include "tuning/jit/variables.hpp"

namespace launchfit::detail::inline tuning {

namespace {

std::vector<std::string> redefinitions_in(const std::string& log) {
  std::vector<std::string> names;
  for (const std::string& line : split(log, '\n')) {
    // In the words of NVRTC, GCC and Clang.
    if (line.find("incompatible redefinition of macro") == std::string::npos &&
        !line.ends_with(" redefined") && line.find("macro redefined") == std::string::npos)
      continue;
    const std::size_t start = line.find_first_of("\"'", line.find("warning")) + 1;
    names.push_back(line.substr(start, line.find_first_of("\"'", start) - start));
  }
  return names;
}

}  // namespace

std::string errors_in(const std::string& log) {
  constexpr std::size_t most_lines = 3;
  constexpr std::size_t longest_line = 300;
  std::vector<std::string> errors;
  for (const std::string& line : split(log.substr(0, log.find('\0')), '\n')) {
    const bool is_error =
        line.find("error:") != std::string::npos || line.find("error #") != std::string::npos ||
        line.find("error   :") != std::string::npos || line.find("fatal   :") != std::string::npos;
    if (is_error && errors.size() < most_lines) errors.push_back(line.substr(0, longest_line));
  }
  return fmt::format("{}", fmt::join(errors, "; "));
}

CompiledKernel compiled_kernel(std::vector<std::uint8_t> cubin, std::string_view ptx,
                               const std::vector<std::string>& symbols, const std::string& log) {
  // Cooperative groups find the grid's barrier through these registers.
  CompiledKernel kernel{std::move(cubin),
                        {},
                        read_variables(ptx),
                        redefinitions_in(log),
                        ptx.find("%envreg") != std::string_view::npos};
  for (const std::string& symbol : symbols) kernel.entries.push_back(read_entry_point(ptx, symbol));
  return kernel;
}

}  // namespace launchfit::detail::inline tuning
