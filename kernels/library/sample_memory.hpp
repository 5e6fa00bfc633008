#pragma once

#include <algorithm>
#include <random>
#include <vector>

#include "kernels/gpu_resources.hpp"

namespace launchfit::detail::inline kernels {

/// While it lives, this thread's calls do not spoil another's graph capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// The GPU's side of a sample problem, with a stream of its own.
class SampleMemory {
 public:
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  template <typename T>
  T* allocate(std::size_t count) {
    return memory_.allocate<T>(count);
  }

  template <typename T>
  T* upload(const std::vector<T>& values) {
    T* const array = allocate<T>(values.size());
    copy(array, values.data(), values.size() * sizeof(T));
    return array;
  }

  /// Once the stream's work is done.
  template <typename T>
  std::vector<T> download(const T* array, std::size_t count) const {
    std::vector<T> values(count);
    copy(values.data(), array, count * sizeof(T));
    return values;
  }

 private:
  void copy(void* to, const void* from, std::size_t bytes) const {
    cudart::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()),
                  "copying a sample");
    cudart::check(cudaStreamSynchronize(stream()), "copying a sample");
  }

  RelaxedCapture relaxed_;
  cudart::Stream stream_ = cudart::make_stream();
  cudart::Memory memory_;
};

/// From -1 to 1.
template <typename Real = double>
std::vector<Real> random_reals(std::size_t count, std::mt19937_64& random) {
  std::vector<Real> values(count);
  std::ranges::generate(values, [&] {
    return static_cast<Real>(static_cast<std::int64_t>(random())) * Real{0x1p-63};
  });
  return values;
}

}  // namespace launchfit::detail::inline kernels
