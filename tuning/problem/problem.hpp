#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <launchfit/checks.hpp>
#include <launchfit/problem_size.hpp>
#include <launchfit/search.hpp>
#include "tuning/expression/expression.hpp"

// What a problem file says, whichever its format.

namespace launchfit::detail::inline tuning {

/// Where an argument's values come from.
struct Fill {
  enum class Kind {
    Formula,  ///< `amount`, which may read the index `i`.
    Uniform,  ///< From 0 to `amount`.
    Normal,
    File,
    Poison,  ///< Every bit set.
  };

  Kind kind = Kind::Poison;
  std::optional<Expression> amount{};
  std::filesystem::path file{};
  std::uint64_t seed = 0;
  std::string place{};
  bool is_seeded_as_in_ktt = false;  ///< A uniform fill draws the very values that KTT would.
};

/// An element passes if it is within either of the first two.
struct ErrorBounds {
  double absolute = 0;
  double relative = 0;
  std::optional<double> total{};  ///< Bounds the sum of all errors, and then no single one.
};

struct Argument {
  enum class Memory {
    Value,
    Array,
    Constant,  ///< Copied to the `__constant__` or `__device__` variable of its name, and not
               ///< passed.
    ConstantAndArray,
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

  [[nodiscard]] bool is_variable() const {
    return memory == Memory::Constant || memory == Memory::ConstantAndArray;
  }
  [[nodiscard]] bool is_passed() const { return memory != Memory::Constant; }
};

enum class SearchKind { Model, Sampling, Exhaustive };

struct Problem {
  struct Parameter {
    std::string name;
    List values;  ///< The default comes first.
  };

  /// What `grid` counts.
  enum class GridUnit { Blocks, Threads, ItemsPerBlock };

  std::filesystem::path file{};

  std::vector<Parameter> parameters{};
  std::vector<Expression> constraints{};
  std::vector<std::int64_t> size{};  ///< Up to three extents; none where the grid is spelt out.
  bool size_is_list = true;          ///< What `ProblemSize` is in expressions.
  std::vector<std::string> axis_names{};

  // The rest is read only for tuning.
  std::string tool{};
  int index = 0;
  std::string kernel{};
  std::filesystem::path source{};
  std::vector<std::string> options{};
  bool has_kernel_tuner_macros = false;
  std::vector<Expression> block{};
  std::vector<Expression> grid{};
  GridUnit grid_unit = GridUnit::Blocks;
  std::vector<Expression> max_grid{};
  std::vector<Expression> shared_bytes{};  ///< Summed.
  std::vector<Argument> arguments{};
  SearchKind search = SearchKind::Model;
  StopRules budget{};
  int device = 0;
  std::vector<std::string> notices{};

  /// What expressions may read: the parameters, and then any size and its axes.
  [[nodiscard]] std::vector<std::string> names() const;
};

inline constexpr std::size_t max_problem_mebibytes = 1;

/// A space can be counted whatever the kernel's language and arguments.
enum class Reading { SpaceOnly, Whole };

/// YAML if the file is named so, and else T1. Opens no other file. Throws InputError.
Problem parse_problem(std::string text, const std::filesystem::path& file, Reading reading);
Problem read_problem(const std::filesystem::path& file, Reading reading);

}  // namespace launchfit::detail::inline tuning
