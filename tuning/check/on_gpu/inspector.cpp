#include "tuning/check/on_gpu/inspector.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>

#include "embedded/elements.hpp"
#include "embedded/inspection.hpp"

namespace launchfit::detail::inline tuning {
namespace {

constexpr std::size_t bytes_per_thread = 128;

Launch inspection_launch(std::size_t bytes) {
  constexpr int threads = 256;
  constexpr std::size_t bytes_per_block = threads * bytes_per_thread;
  constexpr std::size_t most_blocks = 1024;
  return {
      {static_cast<int>(std::min(bytes / bytes_per_block + 1, most_blocks)), 1, 1, threads, 1, 1}};
}

}  // namespace

Inspector::Inspector(const GpuQueue& queue, const CompiledKernel& code, std::size_t most_regions)
    : queue_(queue),
      module_(code),
      results_(queue.allocate(sizeof(inspection::Tally) + most_regions * sizeof(inspection::Count),
                              "checking outputs")) {}

CompileJob Inspector::job_for(const std::string& architecture) {
  return {
      "inspection.hpp",
      std::string{embedded::elements} + embedded::inspection,
      {},
      {"--std=c++17", "--device-as-default-execution-space", "--gpu-architecture=" + architecture}};
}

std::vector<inspection::Count> Inspector::checksums(std::span<const Region> regions) const {
  std::vector<inspection::Count> sums(regions.size());
  if (sums.empty()) return sums;
  const std::size_t bytes = std::span{sums}.size_bytes();
  queue_.fill(results_.start, 0, bytes);
  CUdeviceptr total = results_.start;
  for (Region region : regions) {
    std::array<void*, 3> arguments{&region.start, &region.bytes, &total};
    module_.launch("launchfit_checksum", inspection_launch(region.bytes), queue_.stream(),
                   arguments.data());
    total += sizeof(inspection::Count);
  }
  queue_.read(sums.data(), results_.start, bytes);
  return sums;
}

inspection::Tally Inspector::compare(const Region& output, CUdeviceptr expected,
                                     const ElementType& type, const ErrorBounds& bounds,
                                     CUdeviceptr allowances, double allowance_factor) const {
  inspection::Comparison work{
      elements_at(pointer_to(output.start), type),
      pointer_to(expected),
      output.bytes / type.bytes,
      {bounds.total ? inspection::largest : bounds.absolute, bounds.relative, bounds.are_summed},
      pointer_to<inspection::Coarse>(allowances),
      allowance_factor};
  inspection::Tally tally;
  CUdeviceptr total = results_.start;
  queue_.copy(total, address_of(&tally), sizeof(tally));
  std::array<void*, 2> arguments{&work, &total};
  module_.launch("launchfit_compare", inspection_launch(output.bytes), queue_.stream(),
                 arguments.data());
  queue_.read(&tally, total, sizeof(tally));
  return tally;
}

void Inspector::launch_for_each(const char* kernel, void* work, inspection::Count count) const {
  std::array<void*, 2> arguments{work, &count};
  module_.launch(kernel, inspection_launch(count * bytes_per_thread), queue_.stream(),
                 arguments.data());
}

void Inspector::for_each_piece(const Region& array, const ElementType& type,
                               const VisitPiece& visit) const {
  constexpr std::size_t piece_bytes = std::size_t{1} << 22U;
  std::vector<std::byte> piece(std::min(piece_bytes, array.bytes));
  for (std::size_t offset = 0; offset < array.bytes; offset += piece_bytes) {
    const std::size_t bytes = std::min(piece_bytes, array.bytes - offset);
    queue_.read(piece.data(), array.start + offset, bytes);
    visit(elements_at(piece.data(), type), bytes / type.bytes, offset / type.bytes);
  }
}

std::string Inspector::element_text(CUdeviceptr array, const ElementType& type,
                                    std::size_t index) const {
  alignas(double) std::array<std::byte, sizeof(double)> bytes{};
  queue_.read(bytes.data(), array + index * type.bytes, type.bytes);
  const inspection::Elements one = elements_at(bytes.data(), type);
  const double value = inspection::value_at(one, 0);
  return one.is_real && type.bytes < sizeof(double) ? fmt::format("{}", static_cast<float>(value))
                                                    : fmt::format("{}", value);
}

}  // namespace launchfit::detail::inline tuning
