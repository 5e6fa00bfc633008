#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

// What goes into the compiler and what comes out, as plain values that can cross to a worker.

namespace launchfit::detail::inline tuning {

struct HeaderState {
  std::string path{};
  std::string digest{};
};

struct CompileJob {
  std::string path{};  ///< Quoted includes are found beside it.
  std::string text{};
  std::string kernel{};
  std::vector<std::string> options{};  ///< Without the folders. The last is the architecture.
  std::vector<std::string> include_folders{};
  std::vector<HeaderState> headers{};
  std::vector<std::string> foreign_headers{};  ///< Included, and none of the user's files.
  bool is_cacheable = true;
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

struct CompiledKernel {
  std::vector<std::uint8_t> cubin{};
  std::string symbol{};
  std::vector<ParameterShape> signature{};
  std::vector<ModuleVariable> variables{};
  std::vector<std::string> redefined_macros{};  ///< As the compiler warned of them.
};

/// The compiler's complaint about one configuration.
class CompileFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace launchfit::detail::inline tuning
