#include "survey/worker_replayer.hpp"

#include "support/interrupt.hpp"
#include "survey/capture/trace.hpp"

namespace launchfit::detail::inline survey {
namespace {

constexpr std::size_t workers_at_once = 3;
constexpr double load_deadline_seconds = 120;

/// Another worker has other addresses of its own, and none of the memory that earlier kernels left.
constexpr int load_attempts = 3;

/// A small grid may rightly take far longer than the own one.
double deadline_for(const ReplayRequest& request, const CapturedLaunch& launch, double own_us) {
  constexpr double least_seconds = 2;
  constexpr double most_resident_threads = 300e3;
  constexpr double seconds_per_byte = 1e-10;
  double bytes = 0;
  for (const CapturedRegion& region : launch.regions) bytes += static_cast<double>(region.bytes);
  const double own_threads =
      std::min(static_cast<double>(all_threads_of(launch.sizes)), most_resident_threads);
  double seconds = 0;
  for (const Launch& sizes : request.sizes) {
    const double slowdown = std::max(1.0, own_threads / static_cast<double>(all_threads_of(sizes)));
    seconds += 10e-6 * own_us * slowdown + bytes * seconds_per_byte;
  }
  return least_seconds + seconds * (2 + request.rounds);
}

}  // namespace

std::variant<ReplayReply, CheckResult> ReplayWorkers::ask(const ReplayRequest& request,
                                                          double deadline_seconds) {
  while (workers_.size() < workers_at_once)
    workers_.emplace_back(std::filesystem::path{}, replay_role).send(packed(setup_), 0);
  WorkerProcess* const worker = &workers_.front();
  worker->send(packed(request), deadline_seconds);
  std::variant<std::monostate, Message, WorkerExit> event;
  while (std::holds_alternative<std::monostate>(event)) {
    if (is_interrupted()) throw SurveyInterrupted();
    wait_for_events({&worker, 1});
    event = worker->event();
  }
  const Message* const message = std::get_if<Message>(&event);
  if (const auto* const reply = std::get_if<SurveyMessage>(message))
    return unpacked<ReplayReply>(*reply);

  workers_.pop_front();
  ++generation_;
  if (const auto* const failure = std::get_if<WorkerFailure>(message)) {
    throw_if_fatal(*failure);
    return CheckResult{.kind = CheckResult::Kind::Failed, .message = failure->message};
  }
  const WorkerExit& exit = std::get<WorkerExit>(event);
  return exit.is_overdue ? CheckResult{.kind = CheckResult::Kind::Hung, .message = "it did not end"}
                         : CheckResult{.kind = CheckResult::Kind::Failed,
                                       .message = "its worker " + exit.cause};
}

WorkerReplayer::WorkerReplayer(ReplayWorkers& workers, std::span<const CaptureFile> captures)
    : workers_(workers) {
  for (const CaptureFile& capture : captures) {
    State& state = states_.emplace_back(State{&capture});
    const ReplayReply loaded = load(state);
    state.own_us = loaded.own_us;
    ReplayedLaunch& launch = launches_.emplace_back(
        ReplayedLaunch{capture.launch.sizes, capture.launch.is_cooperative, loaded.room,
                       loaded.difference.changed, false, capture.weight});
    for (const auto disturbance : {words::Disturbance::AllWords, words::Disturbance::ZeroRuns}) {
      const auto answer = ask(state, {.kind = ReplayRequest::Kind::Disturb,
                                      .disturbance = disturbance,
                                      .sizes = {launch.own}});
      const ReplayReply* const reply = std::get_if<ReplayReply>(&answer);
      if (reply == nullptr || !reply->fault.empty()) continue;
      state.disturbance = disturbance;
      launch.is_disturbed = true;
      launch.changed_words = std::max(launch.changed_words, reply->difference.changed);
      break;
    }
  }
}

ReplayReply WorkerReplayer::load(State& state) {
  std::string fault;
  for (int attempt = 0; attempt < load_attempts; ++attempt) {
    const auto answer = workers_.ask({.capture = state.capture->path}, load_deadline_seconds);
    if (const ReplayReply* const reply = std::get_if<ReplayReply>(&answer)) {
      state.loaded_in = workers_.generation();
      if (reply->fault.empty()) return *reply;
      fault = reply->fault;
      break;
    }
    fault = "a replay at its own sizes failed: " + std::get<CheckResult>(answer).message;
    if (std::get<CheckResult>(answer).kind == CheckResult::Kind::Hung) break;
  }
  throw NotReplayable(state.capture->launch.had_textures
                          ? fault + "; it may read one of the program's textures"
                          : fault);
}

std::variant<ReplayReply, CheckResult> WorkerReplayer::ask(State& state, ReplayRequest request) {
  if (state.loaded_in != workers_.generation()) load(state);
  request.capture = state.capture->path;
  return workers_.ask(request, deadline_for(request, state.capture->launch, state.own_us));
}

CheckResult WorkerReplayer::check(std::size_t launch, const Launch& sizes) {
  State& state = states_.at(launch);
  const auto answer =
      ask(state,
          {.kind = ReplayRequest::Kind::Check, .disturbance = state.disturbance, .sizes = {sizes}});
  const ReplayReply* const reply = std::get_if<ReplayReply>(&answer);
  if (reply == nullptr) return std::get<CheckResult>(answer);
  return {reply->difference.differing == 0 ? CheckResult::Kind::Same : CheckResult::Kind::Different,
          reply->difference};
}

std::vector<std::vector<double>> WorkerReplayer::times_us(std::size_t launch,
                                                          std::span<const Launch> sizes,
                                                          int rounds) {
  const auto answer = ask(
      states_.at(launch),
      {.kind = ReplayRequest::Kind::Time, .sizes = {sizes.begin(), sizes.end()}, .rounds = rounds});
  const ReplayReply* const reply = std::get_if<ReplayReply>(&answer);
  return reply == nullptr ? std::vector<std::vector<double>>{} : reply->times_us;
}

}  // namespace launchfit::detail::inline survey
