#include "tools/demo/resource_report.hpp"

#include "support/text.hpp"

namespace launchfit::tools {
namespace {

/// Sets `value` to the number that stands just before `label`, if the line has that label.
void read_before(const std::string& line, std::string_view label, int& value) {
  const std::size_t end = line.find(label);
  if (end == std::string::npos) return;
  value = std::stoi(line.substr(line.find_last_not_of("0123456789", end - 1) + 1));
}

}  // namespace

std::vector<detail::KernelResources> parse_resource_report(const std::string& report) {
  std::vector<detail::KernelResources> kernels;
  std::string mangled;
  bool about_kernel = false;
  for (const std::string& line : detail::split(report, '\n')) {
    if (line.find("Compiling entry function '") != std::string::npos) {
      mangled = detail::split(line, '\'').at(1);
      kernels.push_back({.symbol = detail::stable_symbol(mangled)});
    } else if (line.find("Function properties for ") != std::string::npos) {
      // Device functions that were not inlined have such lines too.
      about_kernel = !kernels.empty() && line.ends_with(mangled);
    } else if (about_kernel) {
      read_before(line, " bytes stack frame", kernels.back().local_bytes);
      read_before(line, " registers", kernels.back().registers);
      read_before(line, " bytes smem", kernels.back().static_shared_bytes);
    }
  }
  return kernels;
}

}  // namespace launchfit::tools
