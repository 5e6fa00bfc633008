#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <future>
#include <optional>
#include <thread>

#include "tools/benchmarks/stress/cases.hpp"
#include "tools/benchmarks/stress/client.hpp"

namespace launchfit::stress {
namespace {

using namespace std::chrono_literals;
using cudart::check;

constexpr LaunchConfiguration fixed_sizes{8, 1, 1, 256, 1, 1};

/// Destroyed after everything that the run sets up, CUDA and CUPTI included.
std::optional<Service> static_service;

enum class Made { BeforeCuda, AfterCuda, UnderLoad };

/// Makes its service at one of three moments.
class Program {
 public:
  explicit Program(int number) : made_(static_cast<Made>(number % 3)) {
    make_if(Made::BeforeCuda);
    check(cudaFree(nullptr), "starting CUDA");
    make_if(Made::AfterCuda);
  }

  /// Call it once the load is running.
  Service& service() {
    make_if(Made::UnderLoad);
    return *service_;
  }

  /// Under load the service must decline to trace.
  [[nodiscard]] bool must_learn() const { return made_ != Made::UnderLoad; }

 private:
  void make_if(Made now) {
    if (now == made_ && !service_) service_ = std::make_unique<Service>(quiet_options(true));
  }

  Made made_;
  std::unique_ptr<Service> service_;
};

/// Repeats a step on another thread, until it is told to end.
class Repeater {
 public:
  template <typename Step>
  explicit Repeater(Step step)
      : thread_(std::async(std::launch::async, [this, step] {
          for (; !is_ending_; has_stepped_ = true) step();
        })) {
    while (!has_stepped_ && thread_.wait_for(1ms) != std::future_status::ready) {
    }
  }
  Repeater(const Repeater&) = delete;
  Repeater& operator=(const Repeater&) = delete;
  ~Repeater() { is_ending_ = true; }

  /// Throws what the step threw.
  void end() {
    is_ending_ = true;
    thread_.get();
  }

 private:
  std::atomic<bool> is_ending_{false};
  std::atomic<bool> has_stepped_{false};
  std::future<void> thread_;
};

/// Learns on `threads` threads for `duration`, and then until a trial has been seen if one is due.
void learn_for(Service& service, int threads, std::chrono::milliseconds duration, bool must_learn) {
  const KernelHandle kernel = service.add_kernel("Add", 0, add_one());
  std::vector<Client> clients(static_cast<std::size_t>(threads));
  std::atomic<int> trials{0};
  const auto start = std::chrono::steady_clock::now();
  const auto work = [&](Client& client) {
    for (auto elapsed = 0ns; elapsed < (must_learn && trials == 0 ? 10s : duration);
         elapsed = std::chrono::steady_clock::now() - start) {
      trials += client.learn(kernel);
    }
    client.verify();
  };
  std::vector<std::future<void>> running;
  running.reserve(clients.size());
  for (Client& client : clients)
    running.push_back(std::async(std::launch::async, work, std::ref(client)));
  for (std::future<void>& thread : running) thread.get();
  if (must_learn && trials == 0) throw Error("no size was tried");
}

cudaGraphExec_t instantiate(Client& client, const LaunchConfiguration& sizes) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(client.stream(), cudaStreamCaptureModeThreadLocal), "capturing");
  client.enqueue(sizes);
  check(cudaStreamEndCapture(client.stream(), &graph), "capturing");
  check(cudaGraphInstantiate(&executable, graph), "instantiating");
  check(cudaGraphDestroy(graph), "destroying a graph");
  return executable;
}

/// Another thread captures, instantiates and launches graphs in a tight loop.
void build_graphs(int number) {
  Program program{number};
  Client client{1024};
  int launches = 0;
  Repeater builder{[&] {
    cudaGraphExec_t executable = instantiate(client, fixed_sizes);
    check(cudaGraphLaunch(executable, client.stream()), "launching a graph");
    ++launches;
    if (number % 2 == 0) client.wait();
    check(cudaGraphExecDestroy(executable), "destroying a graph");
  }};
  learn_for(program.service(), 2, 60ms, program.must_learn());
  builder.end();
  client.verify(launches);
}

/// Another thread launches, now and then, a graph that is older than the service.
void launch_old_graphs(int number) {
  Client client{1024};
  cudaGraphExec_t executable = instantiate(client, fixed_sizes);
  int launches = 0;
  Repeater launcher{[&] {
    std::this_thread::sleep_for(1ms * (20 + number % 7));
    check(cudaGraphLaunch(executable, client.stream()), "launching a graph");
    ++launches;
    client.wait();
  }};
  for (int run = 0; run < 2; ++run) {
    Service service{quiet_options(true)};
    learn_for(service, 1, 100ms, true);
    std::this_thread::sleep_for(50ms);
  }
  launcher.end();
  client.verify(launches);
}

/// A kernel runs while another is learned, until a launch after the last look-up.
void wait_for_a_later_launch(int number) {
  Program program{number};
  Client client;
  const cudart::Stream waiting = cudart::make_stream();
  cudart::Memory memory;
  Counters flag{memory.allocate<int>(2), 1};
  check(cudaMemset(flag.values, 0, 2 * sizeof(int)), "clearing");
  check(cudaDeviceSynchronize(), "clearing");
  // CUDA needs the later kernel loaded beforehand, which a launch or a look-up does.
  if (program.must_learn() && number % 2 == 0) {
    std::ignore = program.service().add_kernel("Add", 0, add_one()).lookup();
  } else {
    client.launch(fixed_sizes);
  }
  cudart::launch(reinterpret_cast<const void*>(wait_for_first()), 1, 1, &flag, false,
                 waiting.get());

  Service& service = program.service();
  const KernelHandle kernel = service.add_kernel("Add", 0, add_one());
  service.add_kernel("Unused", 0, unused_kernels().front());
  std::ignore = service.digest();  // Like saving, this sizes every kernel.
  for (int i = 0; i < 100; ++i) client.learn(kernel);
  service.finalize();
  std::this_thread::sleep_for(50ms);
  for (int i = 0; i < 10; ++i) client.learn(kernel);

  cudart::launch(reinterpret_cast<const void*>(add_one()), 1, 1, &flag, false, client.stream());
  std::array<int, 2> outcome{};
  check(cudaDeviceSynchronize(), "running a kernel");
  check(cudaMemcpy(outcome.data(), flag.values, sizeof outcome, cudaMemcpyDeviceToHost), "copying");
  if (outcome[1] != 0) throw Error("a launch was held up until the waiting kernel gave up");
  client.verify();
}

/// Eight threads learn and are joined, and `main` returns at once.
template <typename Make>
void leave_learning(int number, const Make& make) {
  if (number % 2 == 1) check(cudaFree(nullptr), "starting CUDA");
  const bool on_main_thread = number % 4 < 2;
  Service& service =
      *std::async(on_main_thread ? std::launch::deferred : std::launch::async, make).get();
  learn_for(service, 8, 1ms * (number % 50), true);
}

void exit_with_static_service(int number) {
  leave_learning(number, [] { return &static_service.emplace(quiet_options(true)); });
}

void exit_with_leaked_service(int number) {
  leave_learning(number, [] { return new Service{quiet_options(true)}; });
}

/// Two workers are forked from a parent that has made the service, and all three learn.
void fork_workers(int /*number*/) {
  Service& service = static_service.emplace(quiet_options(true));
  std::array<pid_t, 2> workers{};
  for (pid_t& worker : workers) {
    worker = ::fork();
    if (worker != 0) continue;
    ::alarm(30);
    learn_for(service, 4, 30ms, true);
    service.finalize();
    return;
  }
  learn_for(service, 1, 30ms, true);
  for (const pid_t worker : workers) {
    int status = 0;
    if (::waitpid(worker, &status, 0) != worker || status != 0) throw Error("a worker failed");
  }
}

}  // namespace

std::span<const Host> hosts() {
  static constexpr auto all = std::to_array<Host>({{"graphs", build_graphs},
                                                   {"static", exit_with_static_service},
                                                   {"leaked", exit_with_leaked_service},
                                                   {"old-graphs", launch_old_graphs},
                                                   {"waiting", wait_for_a_later_launch},
                                                   {"fork", fork_workers}});
  return all;
}

}  // namespace launchfit::stress
