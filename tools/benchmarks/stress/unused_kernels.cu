#include <utility>

#include "tools/benchmarks/stress/kernels.hpp"

namespace launchfit::stress {
namespace {

template <int Value>
__global__ void store(Counters counters) {
  *counters.values = Value;
}

template <int... Values>
std::vector<Kernel> stores(std::integer_sequence<int, Values...> /*values*/) {
  return {store<Values>...};
}

}  // namespace

std::vector<Kernel> unused_kernels() { return stores(std::make_integer_sequence<int, 8>{}); }

}  // namespace launchfit::stress
