#include "service/src/kernel.hpp"

#include <memory>
#include <tuple>
#include <utility>

namespace launchfit::detail {
namespace {

/// Enough for a node of eight GPUs. Past it the planner's hash tables are quicker than a list.
constexpr int most_remembered = 8;

}  // namespace

Kernel::~Kernel() {
  for (const Remembered* link = remembered_; link != nullptr;)
    delete std::exchange(link, link->next);
}

Launch Kernel::look_further(std::int64_t x, std::int64_t y, std::int64_t z, int dynamic_memory,
                            int device) const {
  const int ordinal = planner_.gpus().ordinal_of(device);
  const Remembered* const head = remembered_.load(std::memory_order_acquire);
  int length = 0;
  for (const Remembered* link = head; link != nullptr; link = link->next, ++length) {
    if (link->ordinal == ordinal && link->dynamic_memory == dynamic_memory) {
      return link->answer.launch({x, y, z}, dynamic_memory);
    }
  }
  const Answer& answer =
      length < most_remembered
          ? remember(ordinal, dynamic_memory, head)
          : planner_.answer(registration_, planner_.gpus().get(ordinal), dynamic_memory);
  return answer.launch({x, y, z}, dynamic_memory);
}

const Answer& Kernel::remember(int ordinal, int dynamic_memory, const Remembered* head) const {
  const Answer& answer =
      planner_.answer(registration_, planner_.gpus().get(ordinal), dynamic_memory);
  const bool is_first = head == nullptr;
  auto link = std::make_unique<Remembered>(Remembered{ordinal, dynamic_memory, answer, head});
  // If another thread added a link meanwhile, a later look-up will try again.
  if (!remembered_.compare_exchange_strong(head, link.get())) return answer;
  std::ignore = link.release();
  if (is_first && planner_.gpus().is_only_one()) set_usual(answer.short_cut(), dynamic_memory);
  return answer;
}

}  // namespace launchfit::detail
