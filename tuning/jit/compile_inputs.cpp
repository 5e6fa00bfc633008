#include "tuning/jit/compile_inputs.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>

#include "support/join.hpp"
#include "support/text.hpp"
#include "tuning/expression/tokens.hpp"
#include "tuning/formats/digest.hpp"
#include "tuning/jit/macro_guard.hpp"
#include "tuning/jit/source_text.hpp"
#include "tuning/jit/variables.hpp"
#include "tuning/space/pins.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::array grid_macros{"grid_size_x", "grid_size_y", "grid_size_z"};

/// With each word that names a macro turned into its value.
std::string substituted(std::string_view text, const Parameters& macros) {
  std::string result;
  while (!text.empty()) {
    const std::string_view word{text.begin(),
                                std::find_if_not(text.begin() + 1, text.end(), is_word_letter)};
    const std::string_view piece = is_word_letter(text.front()) ? word : text.substr(0, 1);
    const Value* const value = macros.find(piece);
    result += value == nullptr ? std::string{piece} : literal_of(*value);
    text.remove_prefix(piece.size());
  }
  return result;
}

/// Blanks each `#pragma unroll NAME`, which leaves the choice to the compiler.
void drop_unroll_pragmas(std::string& text, const std::string& name) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = std::string_view{text}.substr(start, end - start);
    if (line.find(name) == std::string_view::npos) continue;
    std::string directive{line.substr(0, line.find('/'))};
    std::erase_if(directive, [](char letter) { return !is_word_letter(letter) && letter != '#'; });
    if (directive == "#pragmaunroll" + name) text.replace(start, line.size(), line.size(), ' ');
  }
}

/// The value of `-Ivalue`, `--long=value` or `-I value`, where `next` follows one of those.
std::optional<std::string> option_value(std::initializer_list<std::string_view> names,
                                        std::string_view option,
                                        const std::function<std::string()>& next) {
  for (const std::string_view name : names) {
    if (option == name) return next();
    if (!option.starts_with(name)) continue;
    const std::string_view rest = option.substr(name.size());
    if (rest.front() == '=' || rest.front() == ' ') return std::string{trimmed(rest.substr(1))};
    if (name.size() == 2) return std::string{rest};
  }
  return std::nullopt;
}

/// NVRTC would take `-DA=1 -DB=2` for one macro.
std::vector<std::string> one_by_one(const std::vector<std::string>& given) {
  std::vector<std::string> options;
  for (const std::string& text : given) {
    for (std::string_view rest = trimmed(text); !rest.empty();) {
      std::size_t end = rest.find(" -");
      if (rest.find('"') < end) end = std::string_view::npos;
      options.emplace_back(trimmed(rest.substr(0, end)));
      rest = trimmed(rest.substr(std::min(end, rest.size())));
    }
  }
  return options;
}

/// With each `{NAME}` as that parameter's value, which may be empty or hold several options.
std::vector<std::string> filled_in(std::vector<std::string> options, const Parameters& parameters) {
  for (std::string& option : options) {
    for (const auto& [name, value] : parameters)
      option = with_replaced(option, fmt::format("{{{}}}", name), value.text());
  }
  return one_by_one(options);
}

/// There is no `sm_80a` and no `sm_90f`.
bool takes_suffix(const std::string& architecture, const std::string& suffix) {
  char* rest = nullptr;
  const long number = std::strtol(&architecture[architecture.find('_') + 1], &rest, 10);
  return *rest == '\0' && number >= (suffix == "a" ? 90 : 100);
}

std::string launch_rules_text(const Problem& problem, const Program& program) {
  std::string text;
  for (const KernelCall& call : program.calls) {
    text += fmt::format("{}\n{} {}\n", call.kernel, problem.has_kernel_tuner_macros,
                        static_cast<int>(call.grid_unit));
    for (const auto* list : {&call.block, &call.grid, &call.max_grid, &call.shared_bytes}) {
      for (const Expression& expression : *list) text += expression.canonical() + ";";
      text += "\n";
    }
    // The rest is left out unless it is used, so that stored digests still match.
    if (call.is_cooperative) text += "cooperative\n";
    for (const Expression& extent : call.cluster) text += "cluster " + extent.canonical();
    if (call.arguments != problem.passed_arguments())
      text += fmt::format("arguments {}\n", fmt::join(call.arguments, " "));
  }
  return problem.compiler == CompilerKind::Nvcc ? text + "nvcc" : text;
}

/// Whether the code gives the macro another value, or none. A default inside `#ifndef` does not.
/// `text` has no space after a `#`.
bool changes_macro(const std::string& text, const std::string& name) {
  const auto has = [&](const char* start) {
    return std::ranges::any_of(std::string_view{" \n)"}, [&](char end) {
      return text.find(start + name + end) != std::string::npos;
    });
  };
  return has("#undef ") ||
         (has("#define ") && !has("#ifndef ") && !has("defined(") && !has("defined "));
}

void check_is_fixed(const std::string& option, const Problem& problem) {
  for (const Problem::Parameter& parameter : problem.parameters) {
    if (option.find("{" + parameter.name + "}") == std::string::npos) continue;
    throw InputError(
        fmt::format("{}: the option {} cannot depend on a parameter; give it one value",
                    problem.file.string(), in_quotes(option)));
  }
}

/// The foreign includes that `code` starts with. No macro can change what those mean.
std::string leading_includes(const std::string& code, const std::vector<std::string>& foreign) {
  std::string includes;
  for (const std::string& line : split(code, '\n')) {
    const std::string directive = with_replaced(line, " ", "");
    if (std::ranges::none_of(foreign, [&](const std::string& name) {
          return directive == "#include<" + name + ">" || directive == "#include\"" + name + '"';
        }))
      break;
    includes += line + "\n";
  }
  return includes;
}

}  // namespace

CompileInputs::CompileInputs(const Problem& problem, const Program& program)
    : common_{.path = std::filesystem::absolute(program.source).string(),
              .text = read_source(program.source),
              .compiler = problem.compiler},
      has_kernel_tuner_macros_(problem.has_kernel_tuner_macros) {
  for (const KernelCall& call : program.calls) common_.kernels.push_back(call.kernel);
  take_options(problem);
  const std::string whole = forced_includes_ + common_.text;
  const Includes includes = find_includes(common_.path, whole, common_.include_folders);
  const Includes code =
      find_includes(common_.path, whole, common_.include_folders, Comments::Removed);
  for (const Argument& argument : problem.arguments) {
    if (argument.is_variable() && declares_variable(code.all_text, argument.name))
      declared_.insert(argument.name);
  }

  const std::string directives = with_replaced(code.all_text, "# ", "#");
  for (const Problem::Parameter& parameter : problem.parameters) {
    if (changes_macro(directives, parameter.name)) changed_macros_.insert(parameter.name);
  }

  const std::string settings =
      fmt::format("{}\n{}\n", fmt::join(common_.options, "\n"), architecture_suffix_);
  const auto digest_with = [&](const std::string& text, const Includes& found) {
    std::string all = digest_of(text) + settings + launch_rules_text(problem, program);
    for (const HeaderState& header : found.headers) all += header.digest;
    return digest_of(all);
  };
  exact_digest_ = digest_with(common_.text, includes);
  digest_ = digest_with(code_of_source(common_.text), code);

  common_ = job_with(common_, includes);
  if (!common_.cleaned_headers.empty()) {
    // The cleaned text starts with the forced includes, which must not count as its lines.
    std::size_t end = 0;
    for (auto lines = std::ranges::count(forced_includes_, '\n'); lines > 0; --lines)
      end = common_.text.find('\n', end) + 1;
    forced_includes_ = common_.text.substr(0, end);
    common_.text.erase(0, end);
  }
  if (problem.compiler == CompilerKind::Nvrtc)
    precompiled_ = leading_includes(code_of_source(whole), includes.foreign);
  if (!precompiled_.empty()) precompiled_ += end_of_precompiled;

  // Leaving out a macro that nothing reads lets configurations, and sizes, share a compile.
  std::string readable = code.all_text + settings;
  for (const Problem::Parameter& parameter : problem.parameters) {
    for (const Value& value : *parameter.values)
      readable += value.try_as<std::string>().value_or("");
  }
  if (includes.is_uncertain || readable.find("##") != std::string::npos) return;
  std::vector<std::string> macros{grid_macros.begin(), grid_macros.end()};
  std::ranges::transform(problem.parameters, std::back_inserter(macros), &Problem::Parameter::name);
  std::ranges::copy_if(macros, std::back_inserter(unread_macros_), [&](const std::string& name) {
    return readable.find(name) == std::string::npos;
  });
}

void CompileInputs::take_options(const Problem& problem) {
  const std::filesystem::path folder = std::filesystem::absolute(problem.file).parent_path();
  const std::vector<std::string> options = one_by_one(problem.options);
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    const auto next = [&] { return ++i < options.size() ? options[i] : ""; };
    const std::size_t passed_on = common_.options.size();
    if (const auto include = option_value({"--include-path", "-I"}, option, next)) {
      common_.include_folders.push_back((folder / *include).string());
    } else if (const auto header = option_value({"--pre-include", "-include"}, option, next)) {
      forced_includes_ += fmt::format("#include \"{}\"\n", *header);
    } else if (const auto target = option_value({"--gpu-architecture", "-arch"}, option, next)) {
      // The GPU decides the number. The letter asks for its own instructions.
      if (target->ends_with('a') || target->ends_with('f')) architecture_suffix_ = target->back();
      if (*target != "native")
        notices_.push_back(
            fmt::format("{}: the number in the architecture {} is not used; kernels are compiled "
                        "for the GPU that they run on",
                        problem.file.string(), in_quotes(*target)));
    } else if (option == "-Xptxas" || option == "--ptxas-options") {
      common_.options.push_back(option + "=" + next());
    } else if (option.size() != 3 || !option.starts_with("-O")) {
      common_.options.push_back(option);
    } else if (option != "-O3") {
      notices_.push_back(
          fmt::format("{}: the option {} is not used; nvcc applies it to host code alone, and "
                      "kernels are always optimised",
                      problem.file.string(), option));
    }
    if (common_.options.size() == passed_on && i < options.size())
      check_is_fixed(options[i], problem);
  }
}

CompileJob CompileInputs::job_for(const Variant& variant, const std::string& architecture) const {
  Parameters macros;
  if (has_kernel_tuner_macros_) {
    const Launch& launch = variant.launch;
    macros = {{"kernel_tuner", 1},
              {grid_macros[0], launch.grid_x},
              {grid_macros[1], launch.grid_y},
              {grid_macros[2], launch.grid_z},
              {"block_size_x", launch.block_x},
              {"block_size_y", launch.block_y},
              {"block_size_z", launch.block_z}};
  }
  for (const auto& [name, value] : variant.parameters) macros.set(name, value);

  CompileJob job = common_;
  std::string preamble;
  std::string unguarded;
  for (const auto& [name, value] : macros) {
    if (std::ranges::count(unread_macros_, name) != 0) continue;
    if (!has_kernel_tuner_macros_ || name.find("loop_unroll_factor") == std::string::npos) {
      if (changed_macros_.contains(name)) {
        unguarded += fmt::format("#define {} {}\n", name, literal_of(value));
      } else {
        job.macros[name] = literal_of(value);
      }
      continue;
    }
    preamble += fmt::format("constexpr int {} = {};\n", name, literal_of(value));
    if (value == 0) drop_unroll_pragmas(job.text, name);
  }
  std::string shown = std::filesystem::path{job.path}.filename().string();
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; },
      '?');
  // Defining the macros again makes the compiler warn of any that the source has changed.
  job.text =
      fmt::format("{0}{1}{2}{3}#line 1 \"{4}\"\n{5}\n\n{1}", precompiled_,
                  macro_definitions(job) + unguarded, preamble, forced_includes_, shown, job.text);
  for (std::string& kernel : job.kernels) kernel = substituted(kernel, macros);
  job.options = filled_in(job.options, variant.parameters);
  job.options.push_back(
      "--gpu-architecture=" + architecture +
      (takes_suffix(architecture, architecture_suffix_) ? architecture_suffix_ : ""));
  return job;
}

std::vector<std::string> CompileInputs::tuned_options(const Parameters& parameters) const {
  std::vector<std::string> tuned = common_.options;
  std::erase_if(tuned, [&](const std::string& option) {
    return filled_in({option}, parameters) == std::vector{option};
  });
  return filled_in(tuned, parameters);
}

std::string architecture_of(int major, int minor) { return fmt::format("sm_{}{}", major, minor); }

}  // namespace launchfit::detail::inline tuning
