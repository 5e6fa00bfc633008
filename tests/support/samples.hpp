#pragma once

#include <random>
#include <string>
#include <vector>

#include "profiles/src/profile.hpp"

// Profiles to test with: written out in a line or two, or drawn at random.

namespace launchfit::test {

inline constexpr const char* h100_name = "NVIDIA H100 80GB HBM3";

/// A 1-D band, as if written by hand.
detail::Band band(int usage_start, int usage_end, int grid, int block,
                  Origin origin = Origin::File);

/// A band for every usage, as a tuner would save it.
detail::Band tuned(int grid, int block, double time_us, const std::string& fingerprint = "");

/// An entry that knows its device by name alone.
detail::Entry entry(const std::vector<std::vector<detail::Band>>& kernels,
                    const std::string& tool = "Tool", const std::string& device = h100_name);

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  /// Both ends are included.
  int between(int least, int most) { return std::uniform_int_distribution{least, most}(engine_); }
  bool one_in(int chances) { return between(1, chances) == 1; }

  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[static_cast<std::size_t>(between(0, static_cast<int>(choices.size()) - 1))];
  }

 private:
  std::mt19937 engine_;
};

/// A profile with no findings. Its few names make any two likely to share devices and kernels.
detail::Profile random_profile(Dice& dice);

/// `text` with a few bytes, numbers or stretches changed.
std::string damaged(std::string text, Dice& dice);

}  // namespace launchfit::test
