#include "service/src/kernel.hpp"

#include <memory>
#include <tuple>
#include <utility>

namespace launchfit::detail::inline service {
namespace {

/// Enough for a node of eight GPUs. Past it the planner's hash tables are quicker than a list.
constexpr int most_remembered = 12;

}  // namespace

Kernel::~Kernel() {
  for (const Remembered* link = remembered_; link != nullptr;)
    delete std::exchange(link, link->next);
}

Launch Kernel::look_further(std::int64_t x, std::int64_t y, std::int64_t z, int dynamic_memory,
                            int device, std::size_t slot) const {
  return serve({{x, y, z}, dynamic_memory}, {advisers_.planner.gpus().ordinal_of(device), slot});
}

Launch Kernel::best(const ProblemSize& size, int dynamic_memory, int device) const {
  return serve({size, dynamic_memory},
               {advisers_.planner.gpus().ordinal_of(device), slot_of_this_thread(), false});
}

void Kernel::launch(CUstream_st* stream, const ProblemSize& size, int dynamic_memory, int device,
                    const LaunchBody& body) const {
  Planner& planner = advisers_.planner;
  Learner* const learner = advisers_.learner;
  const int ordinal = planner.gpus().ordinal_of(device);
  const Launch sizes =
      serve({size, dynamic_memory}, {ordinal, slot_of_this_thread(), true, &stream});
  // Settled kernels are timed too, since they are part of the throughput that others are judged by.
  const bool is_timed =
      learner != nullptr && learner->is_timing_with_events() && !learner->is_capturing(stream);
  const Plan* const plan =
      is_timed ? planner.plan(registration_, planner.gpus().get(ordinal), {}) : nullptr;
  if (plan == nullptr) {
    body(sizes);
  } else {
    learner->time(*plan, stream, sizes, body);
  }
}

inline Launch Kernel::serve(const Request& request, const Caller& caller) const {
  for (const Remembered* link = remembered_.load(std::memory_order_acquire); link != nullptr;
       link = link->next) {
    if (link->ordinal != caller.ordinal || link->dynamic_memory != request.dynamic_memory) continue;
    const ResolvedLaunch& answer = link->found.start;
    const auto slot_value = static_cast<unsigned>(answer.plan().gpu->meter->note(caller.slot) + 1);
    if (!answer.fast_path().holds_for_slot_value(slot_value) || !answer.is_for(request.size))
      continue;

    if (link->found.task != nullptr) {
      if (!advisers_.learner->is_settled(link->found, caller.takes_trials)) continue;
      return answer.launch(request);
    }

    // The inline answer follows the usage, but not the size, which threads would fight over.
    const FastPath* const usual = usual_for(request.dynamic_memory);
    if (usual != nullptr && !usual->holds_for_slot_value(slot_value)) {
      set_usual(answer.fast_path(), request.dynamic_memory);
    }
    return answer.launch(request);
  }
  return work_out(request, caller);
}

Launch Kernel::work_out(const Request& request, const Caller& caller) const {
  Planner& planner = advisers_.planner;
  const Gpu& gpu = planner.gpus().get(caller.ordinal);
  const Plan* plan = planner.plan(registration_, gpu, {});
  const int usage = gpu.meter->note(caller.slot);
  if (plan == nullptr) {
    try {
      return planner.estimate(registration_, gpu, usage, request);
    } catch (const LaunchLimitError&) {
      // An estimate may refuse a grid that does fit.
      plan = planner.plan(registration_, gpu, never);
    }
  }
  const Cell cell = planner.cell(*plan, usage, request.size);
  const ResolvedLaunch& answer = planner.answer(*plan, cell, request.dynamic_memory);
  if (answer.learning() == ResolvedLaunch::Learning::None) {
    remember(caller.ordinal, request.dynamic_memory, {nullptr, nullptr, answer});
    return answer.launch(request);
  }
  Learner& learner = *advisers_.learner;
  const Learner::Found found = learner.locate(answer, request);
  if (learner.is_settled(found, false) && found.start.fit().launch.origin == Origin::Learned) {
    remember(caller.ordinal, request.dynamic_memory, found);
  }
  const bool has_stream = caller.stream != nullptr;
  const bool takes_trials =
      caller.takes_trials && !(has_stream && learner.is_capturing(*caller.stream));
  return takes_trials ? learner.hand_out(found, request, has_stream) : learner.best(found, request);
}

void Kernel::remember(int ordinal, int dynamic_memory, const Learner::Found& found) const {
  const ResolvedLaunch& answer = found.start;
  const Remembered* head = remembered_.load(std::memory_order_acquire);
  int length = 0;
  int first_memory = dynamic_memory;
  for (const Remembered* link = head; link != nullptr; link = link->next, ++length) {
    if (&link->found.start == &answer && link->dynamic_memory == dynamic_memory) return;
    first_memory = link->dynamic_memory;
  }
  if (length == most_remembered) return;
  auto link = std::make_unique<Remembered>(Remembered{ordinal, dynamic_memory, found, head});
  // If another thread added a link meanwhile, a later look-up will try again.
  if (!remembered_.compare_exchange_strong(head, link.get())) return;
  std::ignore = link.release();
  // The inline look-up does not count, so it cannot serve a size that has to be checked.
  if (found.task == nullptr && dynamic_memory == first_memory &&
      advisers_.planner.gpus().is_only_one()) {
    set_usual(answer.fast_path(), dynamic_memory);
  }
}

}  // namespace launchfit::detail::inline service
