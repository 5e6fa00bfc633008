#include "tuning/check/on_gpu/command_check.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tuning/formats/array_file.hpp"
#include "tuning/problem/script.hpp"

namespace launchfit::detail::inline tuning {

namespace {

/// The types that NumPy lacks are saved as floats.
std::string save_npy(const Inspector& inspector, const Region& values, const ElementType& type,
                     const ScratchFolder& scratch, const std::string& name) {
  const ElementType saved = type.fraction_bits == 0 ? type : element_type<float>();
  const std::filesystem::path file =
      scratch.write(name, npy_header_for(saved, values.bytes / type.bytes));
  std::ofstream output{file, std::ios::binary | std::ios::app};
  inspector.for_each_piece(
      values, type,
      [&](const inspection::Elements& piece, std::size_t count, std::size_t /*first*/) {
        std::vector<char> bytes(count * saved.bytes);
        const inspection::Convert convert{piece, elements_at(bytes.data(), saved)};
        for (std::size_t i = 0; i < count; ++i) convert(i);
        output.write(bytes.data(), std::ssize(bytes));
      });
  if (!output.flush())
    throw Error(file.string() + ": cannot be written; make room there, or set TMPDIR");
  return file;
}

/// `subject` says what is judged, for the complaint.
std::optional<std::string> verdict_of(const Words& words, const std::filesystem::path& folder,
                                      const Located& here, const std::string& subject) {
  constexpr int exited_with_1 = 1 << 8;
  ProgramResult result;
  try {
    result = run_to_end(words, {.folder = folder});
  } catch (const Error& error) {
    here.refuse(fmt::format("{}; correct its command", error.what()));
  }
  if (result.wait_status == 0) return std::nullopt;
  const std::vector<std::string> lines = split(result.output + "\n" + result.errors, '\n');
  const std::string said = lines.empty() ? "" : ": " + in_quotes(lines.back());
  if (result.wait_status == exited_with_1) return subject + said;
  here.refuse(
      fmt::format("its command {}{}; it must exit with 0 for a right output, and 1 for a wrong one",
                  failure_in(result.wait_status), said));
}

}  // namespace

std::optional<std::string> command_fault(const Inspector& inspector, const GpuArrays::Array& array,
                                         const std::filesystem::path& folder) {
  const Argument& argument = *array.argument;
  const ScratchFolder scratch;
  Words words = argument.command;
  words.push_back(save_npy(inspector, array.data, array.type, scratch, "output.npy"));
  words.push_back(save_npy(inspector, array.expected, array.type, scratch, "expected.npy"));
  return verdict_of(
      words, folder, {argument.name, argument.place},
      fmt::format("{} refuses {}", argument.command.front(), in_quotes(argument.name)));
}

std::optional<std::string> script_fault(const GpuArrays& arrays) {
  const Problem& problem = arrays.problem();
  const ScratchFolder scratch;
  Words words = problem.script->verify;
  for (const std::size_t position : problem.script->outputs) {
    const GpuArrays::Array& array = arrays.all()[position];
    words.push_back(save_npy(arrays.inspector(), array.data, array.type, scratch,
                             fmt::format("{}.npy", position)));
  }
  return verdict_of(words, problem.file.parent_path(), {"verify", "verify"},
                    "verify refuses its outputs");
}

}  // namespace launchfit::detail::inline tuning
