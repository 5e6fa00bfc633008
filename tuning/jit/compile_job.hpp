#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "tuning/problem/compiler_kind.hpp"

// What goes into the compiler and what comes out, as plain values that can cross to a worker.

namespace launchfit::detail::inline tuning {

struct HeaderState {
  std::string path{};
  std::string digest{};
};

/// A line of a job's text. All that comes before it is the same for every configuration.
inline constexpr const char* end_of_precompiled = "#pragma nv_hdrstop\n";

struct CompileJob {
  std::string path{};  ///< Quoted includes are found beside it.
  std::string text{};
  std::vector<std::string> kernels{};  ///< As C++ names them.
  std::vector<std::string> options{};  ///< Without the folders. The last is the architecture.
  std::vector<std::string> include_folders{};
  std::vector<HeaderState> headers{};
  std::vector<std::string> foreign_headers{};  ///< Included, and none of the user's files.
  bool is_cacheable = true;
  CompilerKind compiler = CompilerKind::Nvrtc;
  /// The parameters, which `text` defines and foreign headers do not see.
  std::map<std::string, std::string> macros{};
  /// Headers that NVRTC is given as text, by the names that `text` and they include them by.
  std::map<std::string, std::string> cleaned_headers{};
};

/// One of a kernel's parameters. An address is an integer of 8 bytes.
struct ParameterShape {
  enum class Kind { Integer, Real, Opaque };

  Kind kind = Kind::Opaque;
  std::size_t bytes = 0;
};

/// A `__device__`, `__managed__` or `__constant__` variable.
struct ModuleVariable {
  enum class Space { Constant, Global, Managed };

  std::string symbol{};
  Space space = Space::Global;
};

/// A `__global__` function.
struct EntryPoint {
  std::string symbol{};
  std::vector<ParameterShape> signature{};
  std::array<int, 3> cluster{1, 1, 1};  ///< From `__cluster_dims__`.
};

struct CompiledKernel {
  std::vector<std::uint8_t> cubin{};
  std::vector<EntryPoint> entries{};  ///< One for each of the job's kernels.
  std::vector<ModuleVariable> variables{};
  std::vector<std::string> redefined_macros{};  ///< As the compiler warned of them.
  bool uses_grid_group = false;  ///< It has code that works only in a cooperative launch.
};

/// The compiler's complaint about one configuration.
class CompileFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace launchfit::detail::inline tuning
