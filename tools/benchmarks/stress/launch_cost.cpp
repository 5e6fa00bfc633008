#include <sched.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "tools/benchmarks/stress/cases.hpp"
#include "tools/benchmarks/stress/client.hpp"

namespace launchfit::stress {
namespace {

constexpr int rounds_of_cost = 21;

/// Host microseconds a launch, as the mean of enough launches to hold several checks.
template <typename Choose>
double time_launches(Client& client, const Choose& choose) {
  constexpr int batches = 50;
  constexpr int launches = 200;
  // The GPU has to switch from the other process first.
  client.launch(choose());
  client.wait();
  std::chrono::duration<double, std::micro> elapsed{};
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i) client.launch(choose());
    elapsed += std::chrono::steady_clock::now() - start;
    client.wait();
  }
  return elapsed.count() / (batches * launches);
}

/// A virtual machine's cores differ in speed, so both processes launch from one. Threads that
/// exist already stay free.
void keep_to_core(int core) {
  cpu_set_t cores{};
  CPU_SET(static_cast<std::size_t>(core), &cores);
  ::sched_setaffinity(0, sizeof cores, &cores);
}

/// Times a round whenever it is asked, until the socket closes.
void launch_bare(int socket, int core) {
  Client client{1024};
  keep_to_core(core);
  for (double time_us = 0; ::read(socket, &time_us, sizeof time_us) > 0;) {
    time_us = time_launches(client, [] { return LaunchConfiguration{1, 1, 1, 1024, 1, 1}; });
    if (::write(socket, &time_us, sizeof time_us) < 0) return;
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

void measure_launch_cost(int setting) {
  const int core = ::sched_getcpu();
  std::array<int, 2> sockets{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()) != 0) throw Error("no sockets");
  const bool is_bare = ::fork() == 0;
  ::close(sockets[is_bare ? 0 : 1]);
  if (is_bare) {
    launch_bare(sockets[1], core);
    return;
  }

  const bool learns = setting > 0;
  if (setting == 2) cudart::check(cudaFree(nullptr), "starting CUDA");
  Service service{quiet_options(learns)};
  service.register_kernel("Add", reinterpret_cast<void*>(add_one()), 0, 0, 1024);
  const KernelHandle kernel = service.find_kernel("Add");
  Client client{1024};
  while (learns && kernel.best().origin != Origin::Learned) client.learn(kernel);
  keep_to_core(core);
  std::vector<double> bare;
  std::vector<double> attached;
  std::vector<double> settled;
  for (int round = 0; round < rounds_of_cost; ++round) {
    double& bare_us = bare.emplace_back();
    if (::write(sockets[0], &bare_us, sizeof bare_us) <= 0 ||
        ::read(sockets[0], &bare_us, sizeof bare_us) <= 0) {
      throw Error("the process with no Launchfit has failed");
    }
    attached.push_back(time_launches(client, [sizes = kernel.best()] { return sizes; }) / bare_us);
    settled.push_back(
        time_launches(client, [&] { return service.get_launch_configuration("Add"); }) / bare_us);
  }
  ::close(sockets[0]);
  ::wait(nullptr);
  constexpr std::array titles{"Learn off", "Learn on, made before CUDA",
                              "Learn on, made after CUDA"};
  fmt::print(
      "{:26}: over a bare launch of {:.2f} us, {:.3f} with no look-up and {:.3f} with a settled "
      "one\n",
      titles.at(static_cast<std::size_t>(setting)), median(bare), median(attached),
      median(settled));
}

}  // namespace launchfit::stress
