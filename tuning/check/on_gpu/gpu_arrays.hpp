#pragma once

#include <list>

#include "gpu/texture.hpp"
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
    ElementType type = argument->type;
    const Array* original = nullptr;  ///< For a copy in another type.
    std::shared_ptr<const Texture> texture{};

    /// Where its first values are.
    [[nodiscard]] Region source() const {
      return {initial.start == 0 ? data.start : initial.start, data.bytes};
    }
    [[nodiscard]] Restorable restorable() const { return {data, initial.start}; }

    /// Of a sum, only that one value is given.
    [[nodiscard]] std::size_t expected_bytes() const {
      const bool is_given = argument->reference && argument->reference->kind != Fill::Kind::Kernel;
      return argument->is_summed && is_given ? type.bytes : data.bytes;
    }
  };

  GpuArrays(const GpuQueue& queue, const Instance& instance, bool checks_outputs);

  /// Comes before all that follows.
  void start_inspecting(const CompiledKernel& code);
  [[nodiscard]] const Inspector& inspector() const { return *inspector_; }

  [[nodiscard]] const Problem& problem() const { return instance_.problem(); }

  /// One for each argument.
  [[nodiscard]] std::span<Array> all() { return arrays_; }
  [[nodiscard]] std::span<const Array> all() const { return arrays_; }

  /// The argument's array as that configuration takes it. Where a parameter chooses another type,
  /// that is a copy, which is guarded as the others are. Outputs are checked in the original.
  [[nodiscard]] const Array& as_taken(std::size_t position, const Parameters& parameters) const;
  /// Queues the work that gives copies and textures the first values that their originals now have.
  void update_copies() const;
  /// Queues the work that gives an array its first values back.
  void reset(const Array& array) const;
  /// Queues the conversion of a copy's values into its original.
  void convert_back(const Array& copy) const;
  /// Makes the outputs that reference kernels have just written the expected ones.
  void keep_as_reference();

  /// Takes the checksums again, after an array has gained a copy.
  void seal();

  /// Throws DeviceError if anything was written that must not be.
  void check_for_stray_writes() const;

  /// If inputs were written and nothing else was, makes them outputs and returns true.
  bool allow_written_inputs(std::vector<std::string>& notices);

 private:
  /// Memory that must stay as it is.
  struct Sealed {
    const Array* array;
    const char* where;
    inspection::Count sum = 0;
  };

  void allocate(Array& array, std::size_t bytes) const;
  void add_copies(Array& original);
  void convert(const Array& from, const Region& values, const Array& to, const Region& place) const;
  void upload(const Array& array, const Fill& fill, const Region& to) const;
  [[nodiscard]] std::vector<std::size_t> broken_seals() const;

  const GpuQueue& queue_;
  const Instance& instance_;
  bool checks_outputs_;
  std::vector<Array> arrays_;
  std::list<Array> copies_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<Region> sealed_regions_;
  std::vector<Sealed> seals_;
};

}  // namespace launchfit::detail::inline tuning
