#pragma once

#include "tuning/check/on_gpu/inspector.hpp"
#include "tuning/problem/instance.hpp"

namespace launchfit::detail::inline tuning {

struct OutputVerdict {
  std::optional<double> error{};  ///< Nothing if no check could tell right from wrong.
  std::optional<std::string> fault{};
};

/// A problem's arrays on the GPU, and what the outputs among them must hold.
///
/// A stray write seldom faults, and would spoil every later candidate. So each array lies between
/// two margins, and whatever a kernel must not write has a checksum.
class GpuArrays {
 public:
  GpuArrays(const GpuQueue& queue, const Instance& instance, bool checks_outputs);

  /// Comes before all that follows.
  void start_inspecting(const CompiledKernel& code);

  /// Of the argument at that position. Empty for a scalar.
  [[nodiscard]] Region region(std::size_t argument) const { return arrays_[argument].data; }

  [[nodiscard]] bool has_in_place() const;

  /// These two queue the copies that give arrays their first values back.
  void reset_outputs() const;
  void reset_in_place() const;

  /// Calls `run`, which resets the outputs and runs a kernel, and judges what that left. The first
  /// kernel sets what is expected where there is no reference, and is trusted less unless it is the
  /// default configuration. Throws DeviceError on a stray write.
  OutputVerdict judge(const std::function<void()>& run, bool is_default,
                      std::vector<std::string>& notices);

  /// Throws DeviceError if anything was written that must not be.
  void check_for_stray_writes() const;

 private:
  using Access = Argument::Access;

  struct Array {
    const Argument* argument;
    Access access;
    bool is_checked;
    Region data{};
    CUdeviceptr initial = 0;
    CUdeviceptr expected = 0;
    ErrorBounds bounds{};
    bool is_settled = false;
    bool tells_nothing = false;
  };

  /// Memory that must stay as it is.
  struct Sealed {
    std::size_t array;
    const char* where;
    inspection::Count sum = 0;
  };

  void upload(const Array& array, const Fill& fill, CUdeviceptr to) const;
  void seal();
  [[nodiscard]] std::vector<std::size_t> broken_seals() const;
  bool allow_written_inputs(std::vector<std::string>& notices);
  void settle_expected(Array& array, std::vector<std::string>& notices);
  [[nodiscard]] bool is_all_finite(const Array& array) const;
  [[nodiscard]] OutputVerdict compare(const Array& array) const;

  const GpuQueue& queue_;
  const Instance& instance_;
  bool checks_outputs_;
  std::vector<Array> arrays_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<Region> sealed_regions_;
  std::vector<Sealed> seals_;
  bool has_run_ = false;
};

}  // namespace launchfit::detail::inline tuning
