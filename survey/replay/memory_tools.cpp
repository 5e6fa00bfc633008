#include "survey/replay/memory_tools.hpp"

#include <array>
#include <bit>

#include "embedded/words.hpp"

namespace launchfit::detail::inline survey {
namespace {

words::Count words_in(const Region& memory) { return memory.bytes / sizeof(words::Word); }

}  // namespace

CompileJob MemoryTools::job_for(const std::string& architecture) {
  return {
      "words.hpp",
      embedded::words,
      {},
      {"--std=c++20", "--device-as-default-execution-space", "--gpu-architecture=" + architecture}};
}

template <typename... Arguments>
void MemoryTools::launch(const char* kernel, int shared_bytes, Arguments... arguments) const {
  std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
  module_.launch(kernel, {{8 * sm_count_, 1, 1, 256, 1, 1}, shared_bytes}, queue_.stream(),
                 pointers.data());
}

void MemoryTools::pad(const Region& memory) const {
  launch("launchfit_pad", 0, memory.start, words_in(memory));
}

void MemoryTools::disturb(CUdeviceptr to, const Region& from,
                          words::Disturbance disturbance) const {
  launch("launchfit_disturb_words", 0, to, from.start, words_in(from), disturbance);
}

void MemoryTools::spoil_shared_memory() const {
  constexpr int bytes = 48 << 10;
  launch("launchfit_spoil_shared", bytes, words::Count{bytes / sizeof(words::Word)});
}

words::Difference MemoryTools::compare(const Region& before, CUdeviceptr result,
                                       CUdeviceptr expected, const Allowance& allowance) const {
  const auto words_at = [](CUdeviceptr address) {
    return std::bit_cast<const words::Word*>(address);
  };
  queue_.fill(total_.start, 0, total_.bytes);
  launch("launchfit_compare_words", 0,
         words::Comparison{words_at(before.start), words_at(result), words_at(expected),
                           words_in(before), allowance.tolerance, allowance.is_repeatable},
         total_.start);
  words::Difference difference;
  queue_.read(&difference, total_.start, sizeof(difference));
  return difference;
}

}  // namespace launchfit::detail::inline survey
