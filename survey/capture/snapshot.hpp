#pragma once

#include <chrono>
#include <optional>

#include "gpu/cuda_driver.hpp"
#include "gpu/cupti_calls.hpp"
#include "survey/capture/allocations.hpp"
#include "survey/capture/modules.hpp"
#include "survey/capture/piece_store.hpp"
#include "tuning/formats/capture.hpp"

// Copies what one launch needs out of the program's context. No other thread may give the GPU work
// meanwhile. Failures throw DeviceError, unless they say otherwise.

namespace launchfit::detail::inline survey {

/// Why no launch like this one can be replayed.
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// False if the current context still has work after `patience`. A kernel may be waiting for one
/// that the program has yet to launch.
bool wait_until_idle(std::chrono::milliseconds patience);

struct LoadedFunction {
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  std::vector<std::vector<std::uint8_t>> parameters{};
};

/// Loads the launch's code if the driver has put that off, and reads its arguments.
LoadedFunction load_function(const LaunchCall& call);

class Snapshot {
 public:
  /// Takes the memory that the launch can reach, as it is now. `textures` are the program's texture
  /// and surface objects. Also throws Obstacle, and what `PieceStore::keep` does.
  Snapshot(const LaunchCall& call, std::string symbol, const LoadedFunction& function,
           const ModuleCode& code, const Allocations& allocations,
           const std::multiset<std::uint64_t>& textures, const PieceStore& store);

  /// Takes the same memory again, once the launch has ended.
  CapturedLaunch finish();

 private:
  /// Gives the names of its pieces, and adds the `allocations` that it points at to `reached`.
  std::vector<std::string> copy(const CapturedRegion& region, const Allocations& allocations,
                                std::set<std::uint64_t>& reached);
  void add_variables(CUmodule module, const ModuleCode& code);
  void refuse_handles(const std::multiset<std::uint64_t>& textures) const;

  const CudaDriver& driver_ = CudaDriver::get();
  const PieceStore& store_;
  std::unique_ptr<CUstream_st, decltype(CudaDriver::destroy_stream)> stream_;
  CapturedLaunch launch_;
};

}  // namespace launchfit::detail::inline survey
