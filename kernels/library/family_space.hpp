#pragma once

#include <cstdint>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include <launchfit/kernels.hpp>
#include <launchfit/model.hpp>

namespace launchfit::detail::inline kernels {

/// The kernel of one configuration.
struct Instantiation {
  std::string kernel{};
  int threads = 0;
  int shared_bytes = 0;  ///< Dynamic.
};

/// A family's configurations for one shape on one device. Making it needs no GPU.
struct FamilySpace {
  const char* name = nullptr;  ///< With `index` and `size`, where its results are kept.
  int index = 0;
  ProblemSize size{};
  const char* source = nullptr;
  Space space{};
  std::vector<Parameters> ranking{};  ///< The untimed first choice, and where a search starts.
  std::function<Instantiation(const Parameters&)> instantiate{};
  std::string fingerprint{};  ///< For a space that has grown since its results were first stored.
  bool is_dependent = false;  ///< See `CompiledVariant::as_dependent`.
};

/// As `name<1,2>`.
template <typename First, typename... Rest>
std::string template_name(const char* name, const First& first, const Rest&... rest) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::boolalpha << name << '<' << first;
  ((text << ',' << rest), ...);
  text << '>';
  return text.str();
}

template <typename Integer>
constexpr Integer divide_up(Integer whole, Integer size) {
  return whole / size + (whole % size == 0 ? 0 : 1);
}

template <typename Integer>
constexpr Integer round_up(Integer whole, Integer size) {
  return divide_up(whole, size) * size;
}

/// The launch bound that leaves registers for that many warps on an SM.
constexpr int min_blocks(int warps_per_sm, int threads) {
  return std::max(1, warps_per_sm / divide_up(threads, 32));
}

inline void require_within(const char* what, std::int64_t value, std::int64_t least,
                           std::int64_t most) {
  if (value >= least && value <= most) return;
  throw ArgumentError(std::string{what} + " is " + std::to_string(value) + "; it must be from " +
                      std::to_string(least) + " to " + std::to_string(most));
}

}  // namespace launchfit::detail::inline kernels
