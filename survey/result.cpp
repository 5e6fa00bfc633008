#include "survey/result.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>

#include "support/join.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
#include "tuning/formats/json_output.hpp"

namespace launchfit::detail::inline survey {
namespace {

std::string limits_text(const KernelLimits& limits) {
  const KernelLimits usual;
  std::string text;
  const auto set = [&](const char* member, const auto& value, bool is_needed) {
    if (is_needed) text += fmt::format("limits.{} = {};\n", member, value);
  };
  set("coverage", "launchfit::Coverage::ThreadPerItem", limits.coverage != usual.coverage);
  set("dimensions", limits.dimensions, limits.dimensions != usual.dimensions);
  set("block_multiple", limits.block_multiple, limits.block_multiple != usual.block_multiple);
  set("max_block", limits.max_block, limits.max_block != usual.max_block);
  set("max_grid", limits.max_grid, limits.max_grid != usual.max_grid);
  set("power_of_two_blocks", true, limits.power_of_two_blocks.value_or(false));
  set("cooperative", true, limits.cooperative);
  return text;
}

std::string lookup_advice(const Launch& best, bool has_best_grid) {
  const std::string memory =
      best.shared_bytes > 0 ? fmt::format(", launchfit::SharedBytes{{{}}}", best.shared_bytes) : "";
  if (has_best_grid) return fmt::format("Launch with handle.lookup({{}}{}).", memory);
  constexpr std::array sizes{"x", "{x, y}", "{x, y, z}"};
  const int axes = std::max(dimensions_of(grid_extent(best)), dimensions_of(block_extent(best)));
  return fmt::format("Launch with handle.lookup({}{}), for as many threads as it gets now.",
                     sizes.at(static_cast<std::size_t>(axes - 1)), memory);
}

Json sizes_json(const std::optional<Launch>& sizes) {
  if (!sizes) return nullptr;
  return {{"grid", axes_of(grid_extent(*sizes))}, {"block", axes_of(block_extent(*sizes))}};
}

Json kernel_json(const SurveyedKernel& kernel) {
  Json blocks = Json::array();
  for (const Extent& block : kernel.finding.blocks) blocks.push_back(axes_of(block));
  Json declared = Json::array();
  for (const LimitsCheck& check : kernel.declared)
    declared.push_back({{"name", check.name}, {"fault", check.fault}, {"remedy", check.remedy}});
  return {{"name", kernel.name},
          {"launches", kernel.launches},
          {"share", kernel.share},
          {"verdict", name_of(kernel.finding.verdict)},
          {"blocks", blocks},
          {"gain", kernel.gain},
          {"reason", kernel.finding.reason},
          {"own", sizes_json(kernel.own)},
          {"best", sizes_json(kernel.best)},
          {"captured_launches", kernel.captured_launches},
          {"needed_rounding", kernel.needed_rounding},
          {"registration", registration_of(kernel)},
          {"declared", declared},
          {"captures", kernel.captures}};
}

}  // namespace

double SurveyResult::share_saved() const {
  double saved = 0;
  for (const SurveyedKernel& kernel : kernels) saved += kernel.share * (1 - 1 / kernel.gain);
  return saved;
}

bool SurveyResult::has_unsafe_limits() const {
  return std::ranges::any_of(kernels, [](const SurveyedKernel& kernel) {
    return std::ranges::any_of(kernel.declared,
                               [](const LimitsCheck& check) { return !check.fault.empty(); });
  });
}

std::string callable_name(std::string_view demangled) {
  if (demangled.starts_with("void ")) demangled.remove_prefix(5);
  for (int depth = 0; demangled.ends_with(')') || (depth > 0 && !demangled.empty());) {
    depth += static_cast<int>(demangled.back() == ')') - static_cast<int>(demangled.back() == '(');
    demangled.remove_suffix(1);
  }
  return with_replaced(std::string{demangled}, "(anonymous namespace)::", "");
}

std::string short_name(std::string_view demangled) {
  const std::string name = callable_name(demangled);
  const std::string qualified = name.substr(0, name.find_first_of("(<"));
  return qualified.substr(qualified.find_last_of(": ") + 1);
}

std::string registration_of(const SurveyedKernel& kernel) {
  constexpr double gain_worth_a_change = 1.05;
  if (kernel.gain < gain_worth_a_change || !kernel.best || !kernel.declared.empty()) return "";
  const Launch& best = *kernel.best;
  const std::string name = callable_name(kernel.name);
  const std::string block = extent_text(best.block_x, best.block_y, best.block_z);
  const SizeVerdict verdict = kernel.finding.verdict;
  if (!kernel.finding.limits) {
    if (verdict == SizeVerdict::BlockPerItem)
      return fmt::format("// Launch {} with a block of {}, and the same grid.\n", name, block);
    if (kernel.has_best_grid) return fmt::format("// Launch {} as {}.\n", name, sizes_text(best));
    return fmt::format("// Launch {} with a block of {}, and as many threads as now.\n", name,
                       block);
  }
  const Extent grid = kernel.has_best_grid ? grid_extent(best) : Extent{0, 0, 0};
  return fmt::format(
      "launchfit::KernelLimits limits;\n{0}const launchfit::KernelHandle handle =\n"
      "    service.add_kernel(\"{1}\", 0, {1}, limits, {{/*grid*/ {2}, /*block*/ {3}}});\n// {4}\n",
      limits_text(*kernel.finding.limits), name, fmt::join(axes_of(grid), ", "),
      fmt::join(axes_of(block_extent(best)), ", "), lookup_advice(best, kernel.has_best_grid));
}

bool is_survey_file(const std::filesystem::path& file) {
  std::string start(64, ' ');
  std::ifstream{file}.read(start.data(), std::ssize(start));
  return start.find("\"launchfit_survey\"") != std::string::npos;
}

std::string format_survey(const SurveyResult& result) {
  Json kernels = Json::array();
  for (const SurveyedKernel& kernel : result.kernels) kernels.push_back(kernel_json(kernel));
  const Json survey{{"launchfit_survey", 1},
                    {"run_seconds", result.run_seconds},
                    {"kernel_seconds", result.kernel_seconds},
                    {"gain", 1 / (1 - result.share_saved())},
                    {"kernels", kernels}};
  return survey.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace launchfit::detail::inline survey
