#pragma once

#include "tuning/check/on_gpu/restorer.hpp"
#include "tuning/problem/instance.hpp"

namespace launchfit::detail::inline tuning {

/// A problem's arrays on the GPU, with copies of their first and their expected values.
///
/// A stray write seldom faults, and would spoil every later candidate. So each array lies between
/// two margins, and whatever a kernel must not write has a checksum.
class GpuArrays {
 public:
  using Access = Argument::Access;

  struct Array {
    const Argument* argument;
    Access access;
    bool is_checked;
    Region data{};  ///< Empty for a scalar.
    GpuMemory with_margins{};
    GpuMemory initial{};  ///< None for what is only read.
    GpuMemory expected{};
    GpuMemory allowances{};  ///< For rounding, once they have been needed.

    /// Where its first values are.
    [[nodiscard]] Region source() const {
      return {initial.start == 0 ? data.start : initial.start, data.bytes};
    }
    [[nodiscard]] Restorable restorable() const { return {data, initial.start}; }

    /// Of a sum, only that one value is given.
    [[nodiscard]] std::size_t expected_bytes() const {
      return argument->is_summed && argument->reference ? argument->type.bytes : data.bytes;
    }
  };

  GpuArrays(const GpuQueue& queue, const Instance& instance, bool checks_outputs);

  /// Comes before all that follows.
  void start_inspecting(const CompiledKernel& code);
  [[nodiscard]] const Inspector& inspector() const { return *inspector_; }

  /// One for each argument.
  [[nodiscard]] std::span<Array> all() { return arrays_; }
  [[nodiscard]] std::span<const Array> all() const { return arrays_; }

  /// Queues the copies that give the arrays with that access their first values back.
  void reset(Access access) const;

  /// Takes the checksums again, after an array has gained a copy.
  void seal();

  /// Throws DeviceError if anything was written that must not be.
  void check_for_stray_writes() const;

  /// If inputs were written and nothing else was, makes them outputs and returns true.
  bool allow_written_inputs(std::vector<std::string>& notices);

 private:
  /// Memory that must stay as it is.
  struct Sealed {
    std::size_t array;
    const char* where;
    inspection::Count sum = 0;
  };

  void upload(const Array& array, const Fill& fill, const Region& to) const;
  [[nodiscard]] std::vector<std::size_t> broken_seals() const;

  const GpuQueue& queue_;
  const Instance& instance_;
  bool checks_outputs_;
  std::vector<Array> arrays_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<Region> sealed_regions_;
  std::vector<Sealed> seals_;
};

}  // namespace launchfit::detail::inline tuning
