#include "kernels/transpose/transpose.hpp"

namespace launchfit::detail::inline kernels {

TransposeSample::TransposeSample(const TransposeShape& of, std::uint64_t seed) : shape(of) {
  const auto count = static_cast<std::size_t>(bytes_of(shape) / 2);
  output = memory.allocate<std::uint16_t>(count);
  words.resize(count);
  std::ranges::generate(words, [random = std::mt19937_64{seed}]() mutable {
    return static_cast<std::uint16_t>(random());
  });
  input = memory.upload(words);
}

}  // namespace launchfit::detail::inline kernels
