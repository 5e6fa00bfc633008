// A host that is as hard on the service as real ones are.

#include <spawn.h>
#include <spdlog/fmt/fmt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <map>
#include <system_error>

#include <cuda_runtime.h>
#include "kernels/gpu_resources.hpp"
#include "tools/benchmarks/stress/cases.hpp"

namespace launchfit::stress {
namespace {

constexpr int no_gpu = 77;

/// A run that lasts longer has hung.
constexpr unsigned most_seconds = 30;

/// In the process that `start_run` made.
int run_here(const std::string& name, int number) {
  if (name == "probe") return cudart::means_no_gpu(cudaFree(nullptr)) ? no_gpu : 0;
  if (name == "work") measure_changed_work();
  if (name == "borrowing") measure_borrowing();
  ::alarm(most_seconds);
  if (name == "cost") measure_launch_cost(number);
  if (name == "latency") measure_latency(number);
  for (const Host& host : hosts()) {
    if (host.name == name) host.run(number);
  }
  return 0;
}

pid_t start_run(std::string name, int number) {
  std::string program = "/proc/self/exe";
  std::string option = fmt::format("--here={}", number);
  std::array<char*, 4> words{program.data(), option.data(), name.data(), nullptr};
  pid_t child = 0;
  std::fflush(stdout);
  const int error = ::posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a run");
  return child;
}

/// Gives the numbers of the runs that failed, each with its status from `wait`.
std::map<int, int> run_all(const std::string& name, int runs, std::size_t at_once) {
  std::map<pid_t, int> running;
  std::map<int, int> failures;
  for (int next = 0; next < runs || !running.empty();) {
    if (next < runs && running.size() < at_once) {
      running[start_run(name, next)] = next;
      ++next;
      continue;
    }
    int status = 0;
    const int number = running.extract(::wait(&status)).mapped();
    if (status != 0) failures[number] = status;
  }
  return failures;
}

std::string failure_text(int status) {
  if (WIFEXITED(status)) return "failed";
  return WTERMSIG(status) == SIGALRM ? "hung"
                                     : fmt::format("crashed with signal {}", WTERMSIG(status));
}

bool run_case(const std::string& name, int runs, std::size_t at_once) {
  const bool is_host = std::ranges::count(hosts(), name, &Host::name) == 1;
  if (!is_host) runs = 1;
  if (name == "latency") runs = latency_loads;
  if (name == "cost") runs = cost_settings;
  const std::map<int, int> failures = run_all(name, runs, is_host ? at_once : 1);
  for (const auto& [number, status] : failures)
    fmt::print("{}: run {} {}\n", name, number, failure_text(status));
  if (is_host) fmt::print("{}: {} of {} runs went wrong\n", name, failures.size(), runs);
  return failures.empty();
}

int run(int count, char** words) {
  std::vector<std::string> all{"latency", "cost", "work", "borrowing"};
  for (const Host& host : hosts()) all.emplace_back(host.name);
  std::vector<std::string> known = all;
  known.emplace_back("probe");
  std::vector<std::string> names = all;
  int runs = 150;
  std::size_t at_once = 4;
  int number = -1;
  CLI::App app{
      "Runs Launchfit inside hosts that are hard on it. Exits 1 if a run crashes, hangs or is "
      "wrong."};
  app.add_option("cases", names, "All of them by default")->check(CLI::IsMember(known));
  app.add_option("--runs", runs, "Of each host that must not crash")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("-j", at_once, "How many of those run at once")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--here", number, "Make only the run of this number, in this process");
  CLI11_PARSE(app, count, words);
  if (number >= 0) return run_here(names.front(), number);

  if (const int status = run_all("probe", 1, 1)[0];
      WIFEXITED(status) && WEXITSTATUS(status) == no_gpu) {
    fmt::print("there is no GPU\n");
    return no_gpu;
  }
  bool all_passed = true;
  for (const std::string& name : names) all_passed &= run_case(name, runs, at_once);
  return all_passed ? 0 : 1;
}

}  // namespace
}  // namespace launchfit::stress

int main(int count, char** words) try {
  return launchfit::stress::run(count, words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
