#include "tuning/evaluate/workers/compile_pool.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/clock.hpp"

namespace launchfit::detail::inline tuning {
namespace {

/// NVRTC's heap creeps up from one compile to the next.
constexpr int compiles_in_a_lifetime = 50;

}  // namespace

void CompilePool::warm_up(std::size_t count) {
  while (workers_.size() < std::min(count, most_workers_)) workers_.emplace_back(program_);
}

CompilePool::JobId CompilePool::submit(CompileJob job, Done done) {
  waiting_.push_back({std::move(job), std::move(done), ++last_id_});
  start_waiting_jobs();
  return last_id_;
}

double CompilePool::seconds_in(JobId id) const {
  for (const Worker& worker : workers_) {
    if (worker.order && worker.order->id == id) return steady_seconds() - worker.since;
  }
  return 0;
}

void CompilePool::abandon(JobId id) {
  workers_.remove_if([&](const Worker& worker) { return worker.order && worker.order->id == id; });
}

std::size_t CompilePool::unfinished() const {
  const auto busy = std::ranges::count_if(
      workers_, [](const Worker& worker) { return worker.order.has_value(); });
  return waiting_.size() + static_cast<std::size_t>(busy);
}

std::vector<WorkerProcess*> CompilePool::processes() {
  std::vector<WorkerProcess*> all;
  for (Worker& worker : workers_) all.push_back(&worker.process);
  return all;
}

void CompilePool::start_waiting_jobs() {
  warm_up(unfinished());
  for (Worker& worker : workers_) {
    if (waiting_.empty() || worker.order) continue;
    worker.process.send(waiting_.front().job, deadline_seconds_);
    worker.order = std::move(waiting_.front());
    worker.since = steady_seconds();
    waiting_.pop_front();
  }
}

CompileResult CompilePool::result_of(
    std::variant<std::monostate, Message, WorkerExit> event) const {
  if (const auto* const exit = std::get_if<WorkerExit>(&event)) {
    if (!exit->is_overdue)
      return {.outcome = TrialOutcome::NotCompiled, .message = "the compiler " + exit->cause};
    return {.outcome = TrialOutcome::TimedOut,
            .message = fmt::format(
                "it was still compiling after {:g} s; raise --compile-deadline to try it again",
                deadline_seconds_)};
  }
  auto& message = std::get<Message>(event);
  if (auto* const made = std::get_if<Compilation>(&message)) return {std::move(*made)};
  throw_if_fatal(std::get<WorkerFailure>(message));
  return {.outcome = TrialOutcome::NotCompiled,
          .message = std::get<WorkerFailure>(message).message};
}

void CompilePool::collect() {
  std::vector<std::pair<Done, CompileResult>> ended;
  workers_.remove_if([&](Worker& worker) {
    auto event = worker.process.event();
    if (std::holds_alternative<std::monostate>(event)) return false;
    std::optional<Order> order = std::exchange(worker.order, std::nullopt);
    if (const auto* const exit = std::get_if<WorkerExit>(&event);
        exit != nullptr && exit->was_killed && order && !order->is_retry) {
      waiting_.push_front(
          {std::move(order->job), std::move(order->done), order->id, /*is_retry=*/true});
      return true;
    }
    const bool is_lost = std::holds_alternative<WorkerExit>(event);
    CompileResult result = result_of(std::move(event));
    result.seconds = steady_seconds() - worker.since;
    worker.process.set_deadline(std::nullopt);
    if (!result.made || !result.made->was_cached) ++worker.jobs;
    if (order) ended.emplace_back(std::move(order->done), std::move(result));
    return is_lost || worker.jobs == compiles_in_a_lifetime;
  });
  // The same kill may have hit idle workers, so a second try gets a new one.
  if (!waiting_.empty() && waiting_.front().is_retry)
    workers_.remove_if([](const Worker& worker) { return !worker.order; });
  start_waiting_jobs();
  for (auto& [done, result] : ended) done(std::move(result));
}

void CompilePool::abandon() {
  waiting_.clear();
  workers_.remove_if([](const Worker& worker) { return worker.order.has_value(); });
}

}  // namespace launchfit::detail::inline tuning
