#include <numeric>

#include "kernels/transpose/transpose.hpp"
#include "tools/benchmarks/kernels/parts.hpp"

namespace launchfit::benchmarks {
namespace {

constexpr ProblemSize cube{512, 512, 256};
constexpr std::array permutations{Permutation::YXZ, Permutation::ZXY, Permutation::YZX,
                                  Permutation::ZYX};

/// Each over a copy's bandwidth, or over the fastest candidate's time.
struct Figures {
  std::vector<double> of_copy;
  std::vector<double> first_choice;
  std::vector<double> best_of_five;
};

void measure_case(const KernelLibrary& library, const detail::TransposeSample& sample,
                  Figures& figures) {
  const TransposeShape& shape = sample.shape;
  cudaStream_t stream = sample.memory.stream();
  const std::string title = fmt::format(
      "{} {} {} B", detail::extent_text(shape.size.x, shape.size.y, shape.size.z),
      std::array{"yxz", "zxy", "yzx", "zyx"}[static_cast<std::size_t>(shape.permutation)],
      shape.element_bytes);
  const auto call = [&] { return transpose(library, shape, sample.input, sample.output, stream); };
  const KernelChoice choice = call();
  if (sample.memory.download(sample.output, sample.words.size()) != sample.expected())
    throw Error(title + " gave a wrong result");

  const detail::FamilyJob job = transpose_job(library.shelf(), shape, sample.input, sample.output);
  const TuningProblem problem = library.shelf().problem_of(job, stream);
  problem.prepare(job.family.ranking);
  std::vector<Call> calls{copy_call(sample.output, sample.input, detail::bytes_of(shape), stream),
                          call};
  for (const Parameters& parameters : job.family.ranking)
    calls.emplace_back([&, variant = Variant{parameters}] { problem.launch(variant, stream); });
  const std::vector<double> times = time_in_turns(calls, stream, {.rounds = 3, .calls = 4});

  const auto ranked = std::span{times}.subspan(2);
  const double best = std::ranges::min(ranked);
  figures.of_copy.push_back(times[0] / times[1]);
  figures.first_choice.push_back(ranked.front() / best);
  figures.best_of_five.push_back(
      std::ranges::min(ranked.first(std::min<std::size_t>(5, ranked.size()))) / best);
  fmt::print("{:26} {:4.0f} GB/s  {:.3f} of a copy; of {:2}, first {:.3f} and five {:.3f}; {}\n",
             title, 2e-3 * static_cast<double>(detail::bytes_of(shape)) / times[1],
             figures.of_copy.back(), ranked.size(), figures.first_choice.back(),
             figures.best_of_five.back(), to_string(choice.origin));
}

void measure_shape(const KernelLibrary& library, const TransposeShape& shape, Figures& figures) {
  detail::TransposeSample sample{shape, 1};
  for (const Permutation permutation : std::span{permutations}.first(shape.size.z == 1 ? 1 : 4)) {
    sample.shape.permutation = permutation;
    measure_case(library, sample, figures);
  }
}

void summarise(const char* title, const Figures& figures) {
  const auto mean = [](const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };
  fmt::print(
      "{}: {:.3f} of a copy, and {:.3f} at least. Over the best of all, the model's "
      "first takes {:.3f} and its five {:.3f}; at most {:.3f} and {:.3f}\n\n",
      title, geometric_mean(figures.of_copy), std::ranges::min(figures.of_copy),
      mean(figures.first_choice), mean(figures.best_of_five),
      std::ranges::max(figures.first_choice), std::ranges::max(figures.best_of_five));
}

}  // namespace

void measure_transposes(const KernelLibrary& library) {
  Figures even;
  for (const int bytes : {4, 8, 16}) measure_shape(library, {cube, bytes}, even);
  summarise("512x512x256", even);

  // The model's weights were fitted to none of these.
  Figures odd;
  for (const TransposeShape& shape : std::vector<TransposeShape>{{{513, 255, 385}, 4},
                                                                 {{251, 641, 129}, 8},
                                                                 {{333, 333, 101}, 16},
                                                                 {{5, 3001, 2003}, 4},
                                                                 {{4099, 3, 1531}, 8},
                                                                 {{1999, 2503, 2}, 16},
                                                                 {{7, 11, 400'009}, 4},
                                                                 {{70'001, 13, 21}, 8},
                                                                 {{6007, 7001}, 4},
                                                                 {{3, 9'000'001}, 8},
                                                                 {{5'000'011, 6}, 4}})
    measure_shape(library, shape, odd);
  summarise("Odd and narrow", odd);

  Figures halves;
  for (const ProblemSize& size : {cube, ProblemSize{513, 511, 385}, ProblemSize{9001, 8009}})
    measure_shape(library, {size, 2}, halves);
  summarise("Elements of 2 bytes", halves);
}

void tune_transposes(const KernelLibrary& library) {
  for (const int bytes : {4, 8, 16}) {
    for (const Permutation permutation : permutations) {
      const TransposeShape shape{cube, bytes, permutation};
      std::uint16_t unused = 0;
      if (is_untuned(library, transpose_job(library.shelf(), shape, &unused, &unused)))
        tune(library, shape);
    }
  }
}

void launch_bank_cases(const KernelLibrary& library) {
  for (const int bytes : {4, 8, 16}) {
    const detail::TransposeSample sample{{{32, 32}, bytes}};
    const detail::FamilyJob job =
        transpose_job(library.shelf(), sample.shape, sample.input, sample.output);
    const TuningProblem problem = library.shelf().problem_of(job, sample.memory.stream());
    for (const int padding : {0, 1, 2, 4}) {
      model::WarpAccess column{bytes};
      for (std::int64_t lane = 0; lane < 32; ++lane)
        column.elements.push_back(lane * (32 + padding));
      fmt::print("model,{},{},{}\n", bytes, padding, bank_conflicts(column).passes);
      problem.launch({model::Tiling{{32, 32}, 8, padding}.parameters()}, problem.stream);
      cudart::check(cudaStreamSynchronize(problem.stream), "transposing");
    }
  }
}

}  // namespace launchfit::benchmarks
