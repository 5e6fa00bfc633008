#include "survey/replay/loaded_capture.hpp"

#include "support/files.hpp"
#include "tuning/engine/race.hpp"

namespace launchfit::detail::inline survey {
namespace {

using words::Disturbance;

// In units of epsilon. The first is what reordering a sum of thousands of partial sums may cost. A
// kernel whose own runs differ by more gets more, up to the second.
constexpr double least_tolerance = 256;
constexpr double most_tolerance = 8192;
constexpr double margin_over_own_runs = 8;
constexpr Allowance between_own_runs{most_tolerance, /*is_repeatable=*/false};

constexpr const char* preparing = "preparing the kernel";

CompiledKernel code_of(const CapturedLaunch& launch) {
  constexpr std::size_t most_mebibytes = 4096;
  const std::string cubin = read_file(launch.pieces / launch.code, most_mebibytes);
  return {{cubin.begin(), cubin.end()}};
}

}  // namespace

LoadedCapture::LoadedCapture(CapturedLaunch launch, const GpuQueue& queue, const MemoryTools& tools,
                             CUdevice device)
    : launch_(std::move(launch)),
      queue_(queue),
      tools_(tools),
      device_(device),
      module_(code_of(launch_)) {
  int most_shared = 0;
  int static_shared = 0;
  driver_.check(driver_.device_attribute(
                    &most_shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device),
                preparing);
  driver_.check(driver_.kernel_attribute(&static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                         kernel_, device),
                preparing);
  driver_.check(driver_.set_kernel_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             most_shared - static_shared, kernel_, device),
                preparing);
  lay_out();
  for (GpuMemory* image : {&before_, &expected_, &disturbed_, &expected_if_disturbed_, &result_})
    *image = new_image();
  tools_.pad(before_);
  upload(before_, /*is_after=*/false);
}

void LoadedCapture::lay_out() {
  constexpr std::size_t alignment = 256;
  const auto add = [&](const Region& live) {
    spans_.push_back({live, image_bytes_});
    image_bytes_ += (live.bytes + alignment - 1) / alignment * alignment;
  };
  std::ranges::for_each(padded_allocations(launch_), add);
  for (const CapturedRegion& region : launch_.regions) {
    CUdeviceptr address = region.address;
    if (!region.variable.empty()) {
      const Region variable = module_.region_of({region.variable});
      if (variable.bytes != region.bytes)
        throw DeviceError("its variable " + region.variable + " cannot be restored");
      add(variable);
      address = variable.start;
    }
    const Span& span = *std::ranges::find_if(
        spans_, [&](const Span& each) { return address - each.live.start < each.live.bytes; });
    region_offsets_.push_back(span.offset + address - span.live.start);
  }
  image_bytes_ += alignment;
}

GpuMemory LoadedCapture::new_image() const { return queue_.allocate(image_bytes_, "its memory"); }

/// Of what came after the launch, only the pieces that it changed.
void LoadedCapture::upload(const GpuMemory& image, bool is_after) const {
  static std::vector<std::byte> buffer(capture_piece_bytes);
  for (std::size_t i = 0; i < launch_.regions.size(); ++i) {
    const CapturedRegion& region = launch_.regions[i];
    for (std::size_t piece = 0; piece < region.before.size(); ++piece) {
      if (is_after && region.after[piece] == region.before[piece]) continue;
      const std::size_t offset = piece * capture_piece_bytes;
      const std::span bytes =
          std::span{buffer}.first(std::min(capture_piece_bytes, region.bytes - offset));
      read_pieces(launch_.pieces, is_after ? region.after : region.before, offset, bytes);
      queue_.copy(image.start + region_offsets_[i] + offset, address_of(bytes.data()),
                  bytes.size());
    }
  }
}

void LoadedCapture::restore(CUdeviceptr image) const {
  for (const auto& [live, offset] : spans_) queue_.copy(live.start, image + offset, live.bytes);
}

void LoadedCapture::launch(const Launch& sizes) {
  std::vector<void*> arguments;
  arguments.reserve(launch_.parameters.size());
  for (std::vector<std::uint8_t>& parameter : launch_.parameters)
    arguments.push_back(parameter.data());
  module_.launch({kernel_, sizes, launch_.is_cooperative}, queue_.stream(), arguments.data());
}

Region LoadedCapture::run(const Launch& sizes, Disturbance disturbance, const GpuMemory& result) {
  const Region& start = disturbance == Disturbance::None ? before_ : disturbed_;
  restore(start.start);
  // The gaps between spans must be equal in every image.
  queue_.copy(result.start, start.start, image_bytes_);
  tools_.spoil_shared_memory();
  launch(sizes);
  for (const auto& [live, offset] : spans_)
    queue_.copy(result.start + offset, live.start, live.bytes);
  return start;
}

words::Difference LoadedCapture::run_against(const Launch& sizes, Disturbance disturbance,
                                             const GpuMemory& expected,
                                             const Allowance& allowance) {
  return tools_.compare(run(sizes, disturbance, result_), result_.start, expected.start, allowance);
}

void LoadedCapture::widen_tolerance(const words::Difference& of_own_runs) {
  const double wanted = margin_over_own_runs * static_cast<double>(of_own_runs.largest_rounding);
  allowance_ = {std::clamp(std::max(allowance_.tolerance, wanted), least_tolerance, most_tolerance),
                allowance_.is_repeatable && of_own_runs.rounded == 0};
}

ReplayReply LoadedCapture::reproduce() {
  queue_.copy(result_.start, before_.start, image_bytes_);
  upload(result_, /*is_after=*/true);
  run(launch_.sizes, Disturbance::None, expected_);
  const words::Difference from_program =
      tools_.compare(before_, expected_.start, result_.start, between_own_runs);
  const words::Difference from_itself =
      run_against(launch_.sizes, Disturbance::None, expected_, between_own_runs);
  if (from_itself.differing > 0) return {"its results differ between two runs at its own sizes"};
  // What a kernel writes outside its allocations was not captured.
  if (from_program.differing > from_program.stray)
    return {"a replay at its own sizes does not give the program's results"};
  widen_tolerance(from_program);
  widen_tolerance(from_itself);
  changed_words_ = from_itself.changed;
  return {
      .room = room(), .own_us = times_us({&launch_.sizes, 1}, 1)[0][0], .difference = from_itself};
}

ReplayReply LoadedCapture::disturb(Disturbance disturbance) {
  disturbance_ = Disturbance::None;
  tools_.disturb(disturbed_.start, before_, disturbance);
  if (tools_.compare(before_, disturbed_.start, disturbed_.start, allowance_).changed == 0)
    return {"none of its memory can be disturbed in this way"};
  run(launch_.sizes, disturbance, expected_if_disturbed_);
  // Disturbed indices can make two threads write one word, and the same one may win a few times.
  words::Difference again;
  for (int repeat = 0; repeat < 4; ++repeat) {
    again = run_against(launch_.sizes, disturbance, expected_if_disturbed_, between_own_runs);
    if (again.differing > 0) return {"its results vary when its memory is disturbed"};
  }
  if (again.changed < changed_words_ / 4 || (again.changed == 0 && changed_words_ > 0))
    return {"it does little when its memory is disturbed"};
  widen_tolerance(again);
  disturbance_ = disturbance;
  return {.difference = again};
}

words::Difference LoadedCapture::check(const Launch& sizes) {
  const words::Difference plain = run_against(sizes, Disturbance::None, expected_, allowance_);
  if (disturbance_ == Disturbance::None) return plain;
  words::Difference both = run_against(sizes, disturbance_, expected_if_disturbed_, allowance_);
  both.changed = std::max(both.changed, plain.changed);
  both.differing = std::max(both.differing, plain.differing);
  both.stray = std::max(both.stray, plain.stray);
  both.rounded = std::max(both.rounded, plain.rounded);
  both.digest += plain.digest;
  return both;
}

std::vector<std::vector<double>> LoadedCapture::times_us(std::span<const Launch> sizes,
                                                         int rounds) {
  const auto graph_of = [&](const std::function<void()>& timed) {
    return queue_.record([&] { restore(before_.start); }, timed);
  };
  std::vector<GpuQueue::Graph> graphs;
  for (const Launch& each : sizes) graphs.push_back(graph_of([&] { launch(each); }));
  // A graph's first launch also uploads it.
  for (const GpuQueue::Graph& graph : graphs) std::ignore = queue_.time_us(graph);
  Random random;
  const std::vector<Samples> all =
      run_race({.candidates = graphs.size(),
                .rounds = rounds,
                .measure = [&](std::size_t i) { return queue_.time_us(graphs[i]); },
                .must_stop = [] { return false; }},
               random);
  std::vector<std::vector<double>> times;
  for (const Samples& samples : all) {
    // A clear loser has fewer samples, and those of several launches are summed round by round.
    times.emplace_back(samples.values)
        .resize(static_cast<std::size_t>(rounds), samples.values.back());
  }
  return times;
}

KernelRoom LoadedCapture::room() const {
  KernelRoom room;
  CUfunction function = nullptr;
  driver_.check(driver_.kernel_function(&function, kernel_), preparing);
  driver_.check(
      driver_.device_attribute(&room.sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device_),
      preparing);
  driver_.check(driver_.function_attribute(&room.max_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                           function),
                preparing);
  for (int threads = 32; threads < room.max_block + 32; threads += 32) {
    int per_sm = 0;
    driver_.check(driver_.blocks_per_sm(&per_sm, function, std::min(threads, room.max_block),
                                        static_cast<std::size_t>(launch_.sizes.shared_bytes)),
                  preparing);
    room.resident_blocks.push_back(per_sm * room.sm_count);
  }
  return room;
}

}  // namespace launchfit::detail::inline survey
