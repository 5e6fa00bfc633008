#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <launchfit/checks.hpp>
#include <launchfit/problem_size.hpp>
#include <launchfit/search.hpp>
#include "tuning/expression/expression.hpp"
#include "tuning/problem/compiler_kind.hpp"
#include "tuning/problem/data_type.hpp"

// What a problem file says, whichever its format.

namespace launchfit::detail::inline tuning {

/// Values from a launch that a survey captured.
struct CapturedValues {
  std::vector<std::uint8_t> passed{};  ///< Of a scalar. The rest is for an array.
  std::filesystem::path folder{};
  std::vector<std::string> pieces{};
  std::size_t offset = 0;
  std::size_t bytes = 0;  ///< From there to the end of its allocation.
};

/// Where an argument's values come from.
struct Fill {
  enum class Kind {
    Formula,  ///< `amount`, which may read the index `i`.
    Uniform,  ///< From 0 to `amount`.
    Normal,
    File,
    Poison,  ///< Every bit set.
    Kernel,  ///< What the problem's reference kernels leave.
    Captured,
  };

  Kind kind = Kind::Poison;
  std::optional<Expression> amount{};
  std::filesystem::path file{};
  std::uint64_t seed = 0;
  std::string place{};
  bool is_seeded_as_in_ktt = false;  ///< A uniform fill draws the very values that KTT would.
  CapturedValues captured{};
};

/// An element passes if it is within either of the first two.
struct ErrorBounds {
  double absolute = 0;
  double relative = 0;
  std::optional<double> total{};  ///< Bounds the sum of all errors, and then no single one.
  bool are_summed = false;        ///< It passes within the sum of the first two, as in NumPy.
};

/// How a kernel reads an array through a texture object.
struct TextureSettings {
  enum class Address { Wrap, Clamp, Mirror, Border };  ///< In the driver's order.

  std::vector<Expression> extents{};  ///< None for linear memory, as `tex1Dfetch` reads.
  Address address = Address::Clamp;
  bool interpolates = false;
  bool has_normalized_coordinates = false;
};

struct Argument {
  enum class Memory {
    Value,
    Array,
    Constant,  ///< Copied to the `__constant__` or `__device__` variable of its name, and not
               ///< passed.
    ConstantAndArray,
    Struct,  ///< Passed by value, and made of `members`.
  };
  enum class Access { Read, Write, ReadWrite };

  std::string name{};
  std::string place{};
  ElementType type{};
  std::size_t lanes = 1;  ///< 4 for `float4`, and its bytes for a custom type.
  bool is_custom = false;
  Memory memory = Memory::Value;
  Access access = Access::Read;
  std::optional<Expression> count{};  ///< By default as many as its file holds, or else 1.
  Fill fill{};
  bool is_checked = false;
  std::optional<Fill> reference{};  ///< By default what the default configuration gives.
  std::optional<ErrorBounds> bounds{};
  bool is_summed =
      false;  ///< Only the sum of its elements is checked, and a reference is that sum.

  std::size_t alignment = 1;
  /// The parameter whose value is its type. `type` then holds the values of all those types, and
  /// `lanes` is the first one's.
  std::string type_parameter{};
  std::vector<std::size_t>
      members{};          ///< Positions among the arguments. An array gives its address.
  bool is_field = false;  ///< It was declared inside a struct.
  std::optional<TextureSettings> texture{};
  std::vector<std::string> command{};  ///< Compares it, in place of a tolerance.

  [[nodiscard]] bool is_array() const {
    return memory != Memory::Value && memory != Memory::Struct;
  }
  [[nodiscard]] bool is_variable() const {
    return memory == Memory::Constant || memory == Memory::ConstantAndArray;
  }
  [[nodiscard]] bool is_passed() const { return memory != Memory::Constant; }
};

/// One kernel, and how it is launched.
struct KernelCall {
  /// What `grid` counts.
  enum class GridUnit { Blocks, Threads, ItemsPerBlock };

  std::string kernel{};
  std::vector<Expression> block{};
  std::vector<Expression> grid{};
  GridUnit grid_unit = GridUnit::Blocks;
  std::vector<Expression> max_grid{};
  std::vector<Expression> shared_bytes{};  ///< Summed.
  std::vector<Expression> cluster{};
  bool is_cooperative = false;
  std::vector<std::size_t> arguments{};  ///< Positions among the problem's.
};

/// Kernels of one source file, which are launched one after another.
struct Program {
  std::filesystem::path source{};
  std::vector<KernelCall> calls{};
};

/// An expression of the problem's `names()`, and then of `measured_names`.
struct Metric {
  std::string name;
  Expression formula;
};

inline constexpr std::array measured_names{"time_us", "time_ms", "time_s", "energy_j"};

enum class SearchKind { Model, Sampling, Exhaustive };

struct Script;

struct Problem {
  struct Parameter {
    std::string name;
    List values;  ///< The default comes first.
  };

  std::filesystem::path file{};

  std::vector<Parameter> parameters{};
  std::vector<Expression> constraints{};
  std::vector<std::int64_t> size{};  ///< Up to three extents; none where the grid is spelt out.
  bool size_is_list = true;          ///< What `ProblemSize` is in expressions.
  std::vector<std::string> axis_names{};

  // The rest is read only for tuning.
  std::string tool{};
  int index = 0;
  Program program{};
  std::optional<Program> reference{};
  std::vector<std::string> options{};
  CompilerKind compiler = CompilerKind::Nvrtc;
  bool has_kernel_tuner_macros = false;
  std::vector<Argument> arguments{};
  std::vector<Metric> metrics{};
  Located objective{"time"};
  StopRules budget{};
  SearchKind search = SearchKind::Model;
  int device = 0;
  std::vector<std::string> notices{};
  std::shared_ptr<const Script> script{};  ///< Null but for a Python script's problem.

  /// What expressions may read: the parameters, and then any size and its axes.
  [[nodiscard]] std::vector<std::string> names() const;
  /// What a kernel gets unless the file says otherwise.
  [[nodiscard]] std::vector<std::size_t> passed_arguments() const;
  /// The names of its kernels, for messages and results.
  [[nodiscard]] std::string kernel_text() const;
};

inline constexpr std::size_t max_problem_mebibytes = 1;

/// A space can be counted whatever the kernel's language and arguments.
enum class Reading { SpaceOnly, Whole };

/// YAML if the file is named so, and else T1. Opens no other file but a capture. Throws InputError.
Problem parse_problem(std::string text, const std::filesystem::path& file, Reading reading);
Problem read_problem(const std::filesystem::path& file, Reading reading);

}  // namespace launchfit::detail::inline tuning
