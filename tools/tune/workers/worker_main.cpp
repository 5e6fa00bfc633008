#include "tools/tune/workers/worker_main.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "tools/tune/gpu/heats.hpp"
#include "tools/tune/workers/worker_process.hpp"

namespace launchfit::tools {
namespace {

void reply(const Message& message) { send_message(worker_socket, message); }

/// The GPU's worker gets a core whenever it wants one, and a compile that runs away is the first
/// that the system kills for memory.
void yield_to_others() {
  constexpr int niceness = 10;
  std::ignore = ::nice(niceness);
  std::ofstream{"/proc/self/oom_score_adj"} << 1000;
}

/// Each compile frees what the next will need, and faulting those pages in again is slow.
void keep_freed_memory() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

void compile_jobs() {
  yield_to_others();
  keep_freed_memory();
  const detail::Nvrtc nvrtc;
  const auto cache = detail::KernelCache::from_environment();
  while (const std::optional<Message> job = receive_message(worker_socket)) {
    try {
      reply(compile_once(std::get<detail::CompileJob>(*job), nvrtc, cache));
    } catch (const detail::CompileFailure& failure) {
      reply(Trouble{Trouble::Kind::Candidate, failure.what()});
    } catch (const std::bad_alloc&) {
      reply(Trouble{Trouble::Kind::Candidate, "the compiler ran out of memory"});
    }
  }
}

void hold_heats() {
  const std::optional<Message> first = receive_message(worker_socket);
  if (!first) return;
  const auto& setup = std::get<Setup>(*first);
  reply(find_gpu(setup.ordinal));
  Heats heats{setup, [](std::size_t entrant) { reply(Step{entrant}); }};
  reply(GpuReady{heats.device().key()});
  while (const std::optional<Message> heat = receive_message(worker_socket)) {
    try {
      reply(heats.hold(std::get<Heat>(*heat)));
    } catch (const DeviceError& error) {
      reply(Trouble{Trouble::Kind::Candidate, error.what()});
      ::_exit(1);
    }
  }
}

}  // namespace

void work_as(std::string_view role, std::string_view parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (std::to_string(::getppid()) != parent) ::_exit(1);
  ::prctl(PR_SET_NAME, "launchfit");
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  try {
    role == gpu_role ? hold_heats() : compile_jobs();
  } catch (const InputError& error) {
    reply(Trouble{Trouble::Kind::BadInput, error.what()});
  } catch (const std::exception& error) {
    reply(Trouble{Trouble::Kind::Machine, error.what()});
  }
  ::_exit(1);
}

}  // namespace launchfit::tools
