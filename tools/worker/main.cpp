// launchfit-worker compiles, measures or replays for the process that started it.

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "survey/replay/messages.hpp"
#include "survey/replay/replay_worker.hpp"
#include "tuning/evaluate/workers/gpu_executor.hpp"
#include "tuning/evaluate/workers/worker_process.hpp"

namespace launchfit::detail::inline tuning {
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

/// The tuner then ends those programs with the worker, and removes their temporary files.
void prepare_for_programs(const std::filesystem::path& scratch) {
  ::setpgid(0, 0);
  if (::mkdir(scratch.c_str(), S_IRWXU) == 0) ::setenv("TMPDIR", scratch.c_str(), 1);
}

void compile_jobs(const std::filesystem::path& scratch) {
  yield_to_others();
  keep_freed_memory();
  std::map<CompilerKind, std::unique_ptr<ICompiler>> compilers;
  compilers[CompilerKind::Nvrtc] = make_compiler(CompilerKind::Nvrtc, scratch);
  const auto cache = KernelCache::from_environment();
  while (const std::optional<Message> message = receive_message(worker_socket)) {
    const auto& job = std::get<CompileJob>(*message);
    if (!compilers.contains(job.compiler)) {
      prepare_for_programs(scratch);
      compilers[job.compiler] = make_compiler(job.compiler);
    }
    try {
      reply(compile_once(job, *compilers[job.compiler], cache));
    } catch (const CompileFailure& failure) {
      reply(WorkerFailure{WorkerFailure::Kind::Candidate, failure.what()});
    } catch (const std::bad_alloc&) {
      reply(WorkerFailure{WorkerFailure::Kind::Candidate, "the compiler ran out of memory"});
    }
  }
}

void measure_requests(const std::filesystem::path& scratch) {
  const std::optional<Message> first = receive_message(worker_socket);
  if (!first) return;
  const auto& setup = std::get<Setup>(*first);
  reply(find_gpu(setup.ordinal));
  GpuExecutor executor{setup, reply};
  if (executor.runs_commands()) prepare_for_programs(scratch);
  reply(GpuReady{executor.device().key()});
  while (const std::optional<Message> request = receive_message(worker_socket)) {
    try {
      reply(executor.measure(std::get<MeasureRequest>(*request)));
    } catch (const DeviceError& error) {
      reply(WorkerFailure{WorkerFailure::Kind::Candidate, error.what()});
      ::_exit(1);
    }
  }
}

}  // namespace

}  // namespace launchfit::detail::inline tuning

int main(int argc, char** argv) {
  using namespace launchfit::detail;
  const std::vector<std::string_view> words(argv, argv + argc);
  if (words.size() != 5 || words[3] != worker_protocol) {
    std::fputs(
        "launchfit-worker: error: only the tuner of the same Launchfit release can start this "
        "program; install the two together\n",
        stderr);
    return 2;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (std::to_string(::getppid()) != words[2]) return 1;
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  try {
    if (words[1] == gpu_role) measure_requests(words[4]);
    if (words[1] == compile_role) compile_jobs(words[4]);
    if (words[1] == replay_role) serve_replays(worker_socket);
  } catch (const launchfit::InputError& error) {
    reply(WorkerFailure{WorkerFailure::Kind::BadInput, error.what()});
  } catch (const std::exception& error) {
    reply(WorkerFailure{WorkerFailure::Kind::Machine, error.what()});
  }
  ::_exit(1);
}
