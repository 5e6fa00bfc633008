// Tunes the weighted sum on a GPU: jointly and stage by stage, under three error bounds, and five
// times afresh. Every winner is then timed again, by a loop that owes nothing to the tuner.

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/reduction/weighted_sum.hpp"
#include "support/table.hpp"

namespace launchfit::reduction {
namespace {

constexpr double usual_bound = 1e-8;

struct Entrant {
  std::string title;
  Variant variant;
  double time_us = 0;
  double error = 0;
};

class Benchmark {
 public:
  explicit Benchmark(std::size_t count) : terms_(nearly_balanced_terms(count, 1)) {}

  Entrant jointly(const std::string& title, double bound, std::uint64_t seed) {
    const TuningResult result = tune(sum_.problem(bound), {.search = {.seed = seed}});
    fmt::print(stderr, "{}: {}\n", title, result.summary());
    return {title, result.best().variant};
  }

  /// Each stage gets the best of all its own settings, by its own time. It is given the
  /// accumulator, since a stage alone has no final error to judge one by.
  Entrant separately(const std::string& title, const std::string& accumulator, bool fused) {
    Variant chosen{{{"accumulator", accumulator}, {"fused", fused}, {"finish", "passes"}}};
    const auto with_chosen = [&](const Parameters& own) {
      Parameters all = chosen.parameters;
      for (const auto& [name, value] : own) all.set(name, value);
      return all;
    };
    const auto tune_stage = [&](const TuningProblem& stage) {
      const TuningResult result =
          tune(stage, {.search = {.searcher = exhaustive_search, .stop = {.fraction = 1}}});
      chosen.parameters = with_chosen(result.best().variant.parameters);
      if (stage.geometry) chosen.launch = result.best().variant.launch;
    };
    Space products;
    Space partials;
    Space finishes;
    WeightedSum::add_product_parameters(products);
    WeightedSum::add_partial_parameters(partials);
    WeightedSum::add_finish_parameters(finishes, {"passes", "atomic_pass"});
    if (!fused) {
      tune_stage({.space = products,
                  .launch =
                      [&](const Variant& own, cudaStream_t stream) {
                        sum_.multiply(with_chosen(own.parameters), stream);
                      },
                  .stream = stream_.get()});
    }
    Variant whole;
    const auto cached = [&](const Variant& own) -> const Variant& {
      // Joining the parameters at every call would slow the host down to the kernels' pace.
      if (own.parameters != last_own_) whole = {with_chosen(own.parameters), own.launch};
      last_own_ = own.parameters;
      return whole;
    };
    tune_stage({.space = partials,
                .launch = [&](const Variant& own,
                              cudaStream_t stream) { sum_.sum_terms(cached(own), stream); },
                .geometry = [&](const Parameters& own) { return sum_.geometry(with_chosen(own)); },
                .size = sum_.size(),
                .stream = stream_.get()});
    tune_stage({.space = finishes,
                .launch =
                    [&](const Variant& own, cudaStream_t stream) {
                      sum_.finish(cached(own).parameters, chosen.launch.grid_x, stream);
                    },
                .stream = stream_.get()});
    return {title, chosen};
  }

  /// The median of interleaved batches, and the largest error among them.
  void measure(std::vector<Entrant>& entrants) {
    constexpr int rounds = 41;
    constexpr int calls = 100;
    const double exact = reference_sum(terms_);
    std::vector<std::vector<double>> times(entrants.size());
    cudart::Timer timer;
    for (std::size_t turn = 0; turn < rounds * entrants.size(); ++turn) {
      const std::size_t i = (turn + turn / entrants.size()) % entrants.size();
      Entrant& entrant = entrants[i];
      const double batch_us = timer.time_us(stream_.get(), [&] {
        for (int call = 0; call < calls; ++call) sum_.launch(entrant.variant, stream_.get());
      });
      times[i].push_back(batch_us / calls);
      entrant.error = std::max(entrant.error, std::abs(sum_.total(stream_.get()) / exact - 1));
    }
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      std::ranges::sort(times[i]);
      entrants[i].time_us = times[i][rounds / 2];
    }
  }

 private:
  Terms terms_;
  WeightedSum sum_{terms_};
  cudart::Stream stream_ = cudart::make_stream();
  Parameters last_own_;
};

void run(std::size_t count) {
  constexpr std::size_t fresh_tunings = 5;
  Benchmark benchmark{count};
  std::vector<Entrant> entrants;
  for (std::size_t seed = 1; seed <= fresh_tunings; ++seed) {
    entrants.push_back(benchmark.jointly(fmt::format("jointly, seed {}", seed), usual_bound, seed));
  }
  const auto accumulator = entrants.front().variant.parameters.get<std::string>("accumulator");
  entrants.push_back(benchmark.separately("three stages, each alone", accumulator, false));
  entrants.push_back(benchmark.separately("the same, fused by hand", accumulator, true));
  for (const double bound : {1e-2, 1e-15}) {
    entrants.push_back(benchmark.jointly(fmt::format("jointly, bound {:g}", bound), bound, 1));
  }
  benchmark.measure(entrants);

  std::vector<detail::Row> rows{{"tuned", "us", "error", "winner"}};
  for (const auto& [title, variant, time_us, error] : entrants) {
    rows.push_back({title, fmt::format("{:.2f}", time_us), fmt::format("{:.1e}", error),
                    variant.parameters.text()});
  }
  const auto [fastest, slowest] =
      std::ranges::minmax(std::span{entrants}.first(fresh_tunings), {}, &Entrant::time_us);
  fmt::print("\n{} terms; the bound is {:g} unless given\n{}\n", count, usual_bound,
             detail::format_table(rows));
  fmt::print("Five fresh tunings, slowest winner over fastest: {:.4f}x (target 1.02x)\n",
             slowest.time_us / fastest.time_us);
  fmt::print(
      "Stages tuned alone, over the slowest joint winner: {:.3f}x; fused by hand, {:.3f}x (target "
      "above 1x)\n",
      entrants[fresh_tunings].time_us / slowest.time_us,
      entrants[fresh_tunings + 1].time_us / slowest.time_us);
}

}  // namespace
}  // namespace launchfit::reduction

int main() try {
  for (const unsigned power : {24U, 21U}) launchfit::reduction::run(std::size_t{1} << power);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
