#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "tools/benchmarks/stress/cases.hpp"
#include "tools/benchmarks/stress/client.hpp"

namespace launchfit::stress {
namespace {

using namespace std::chrono_literals;
using Milliseconds = std::chrono::duration<double, std::milli>;

template <typename Call>
auto timed(Milliseconds& longest, const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  const auto result = call();
  longest = std::max<Milliseconds>(longest, std::chrono::steady_clock::now() - start);
  return result;
}

/// Every 100 ms, the first look-up of a kernel or of a class of sizes. The new kernels are not
/// launched, since CUDA itself would hold that launch up for as long as the load lasts.
Milliseconds ask_for_new_things(Service& service, const KernelHandle& busy_kernel,
                                std::atomic<std::int64_t>& size, bool others_look_up) {
  Milliseconds longest{};
  for (int index = 0; const Kernel kernel : unused_kernels()) {
    const KernelHandle handle =
        service.add_kernel("New", index, kernel, {.cooperative = index % 4 == 1});
    int dynamic_memory = index % 4 == 2 ? 4096 : 0;
    // This takes a call that has to wait for a gap in the launches. Only look-ups can be made to
    // leave one.
    if (index % 4 == 3 && others_look_up) dynamic_memory = 100'000;
    std::this_thread::sleep_for(100ms);
    timed(longest, [&] { return handle.lookup({}, dynamic_memory); });
    std::this_thread::sleep_for(100ms);
    timed(longest, [&] { return busy_kernel.lookup(2 * size); });
    size = 2 * size;
    ++index;
  }
  return longest;
}

}  // namespace

void measure_latency(int load) {
  const int threads = 8 << load % 3;
  const bool learns = load / 3 % 2 == 1;
  const bool others_look_up = load < latency_loads / 2;
  Service service{quiet_options(learns)};
  const KernelHandle kernel = service.add_kernel("Add", 0, add_one());
  std::vector<Client> clients;
  clients.reserve(static_cast<std::size_t>(threads));
  for (int i = 0; i < threads; ++i) clients.emplace_back(4096).launch({4, 1, 1, 1024, 1, 1});

  std::atomic<std::int64_t> size{1024};
  std::atomic<bool> is_ending{false};
  std::atomic<std::int64_t> all_launches{0};
  const auto launch_flat_out = [&](Client& client) {
    Milliseconds longest{};
    std::int64_t launches = 0;
    // A stalled look-up ends only when the load does.
    const auto give_up = std::chrono::steady_clock::now() + 5s;
    for (; !is_ending && std::chrono::steady_clock::now() < give_up; ++launches) {
      client.launch(others_look_up ? timed(longest, [&] { return kernel.lookup(size.load()); })
                                   : Launch{{4, 1, 1, 1024, 1, 1}});
    }
    all_launches += launches;
    return longest;
  };
  std::vector<std::future<Milliseconds>> launchers;
  launchers.reserve(clients.size());
  for (Client& client : clients)
    launchers.push_back(std::async(std::launch::async, launch_flat_out, std::ref(client)));

  const Milliseconds first = ask_for_new_things(service, kernel, size, others_look_up);
  is_ending = true;
  Milliseconds others{};
  for (std::future<Milliseconds>& launcher : launchers) others = std::max(others, launcher.get());
  for (const Client& client : clients) client.verify();
  fmt::print(
      "{:2} threads that {}, Learn {:3}: longest first look-up {:5.2f} ms, longest other {:5.2f} "
      "ms, in {} launches\n",
      threads, others_look_up ? "look up   " : "only launch", learns ? "on" : "off", first.count(),
      others.count(), all_launches.load());
}

}  // namespace launchfit::stress
