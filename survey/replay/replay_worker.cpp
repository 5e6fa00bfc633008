#include "survey/replay/replay_worker.hpp"

#include <unistd.h>

#include <cstdio>

#include "survey/replay/loaded_capture.hpp"
#include "tuning/evaluate/workers/gpu_executor.hpp"

namespace launchfit::detail::inline survey {
namespace {

int ordinal_of(const std::string& uuid) {
  const CudaDriver& driver = CudaDriver::get();
  driver.require_survey_calls();
  const auto found = std::ranges::find(driver.devices, uuid,
                                       [&](CUdevice device) { return driver.uuid_of(device); });
  if (found == driver.devices.end())
    throw DeviceError(
        "the GPU that the program used is not visible; leave CUDA_VISIBLE_DEVICES to the caller");
  return static_cast<int>(found - driver.devices.begin());
}

CompiledKernel compiled_tools(const std::string& architecture) {
  return compile_once(MemoryTools::job_for(architecture), *make_compiler(CompilerKind::Nvrtc),
                      KernelCache::from_environment())
      .kernel;
}

/// Keeps the captures of one kernel on the GPU, or as many as fit.
class ReplayServer {
 public:
  ReplayServer(const ReplaySetup& setup, int ordinal)
      : device_(CudaDriver::get().devices.at(static_cast<std::size_t>(ordinal))),
        addresses_(setup.address_ranges),
        gpu_(find_gpu(ordinal)) {}

  ReplayReply answer(const ReplayRequest& request) {
    if (request.kind == ReplayRequest::Kind::Load) return load(request.capture);
    if (!loaded_.contains(request.capture)) {
      if (const ReplayReply reply = load(request.capture); !reply.fault.empty())
        throw DeviceError(reply.fault);
    }
    LoadedCapture& capture = *loaded_.at(request.capture);
    if (request.kind == ReplayRequest::Kind::Disturb) return capture.disturb(request.disturbance);
    if (request.kind == ReplayRequest::Kind::Time)
      return {.times_us = capture.times_us(request.sizes, request.rounds)};
    if (capture.disturbance() != request.disturbance) {
      if (const ReplayReply reply = capture.disturb(request.disturbance); !reply.fault.empty())
        throw DeviceError(reply.fault);
    }
    return {.difference = capture.check(request.sizes.at(0))};
  }

 private:
  ReplayReply load(const std::string& file) {
    const CapturedLaunch launch = read_capture(file);
    if (std::exchange(symbol_, launch.symbol) != launch.symbol) loaded_.clear();
    addresses_.map(address_ranges_of(launch), device_);
    std::unique_ptr<LoadedCapture> capture;
    try {
      capture = std::make_unique<LoadedCapture>(launch, queue_, tools_, device_);
    } catch (const OutOfGpuMemory&) {
      loaded_.clear();
      capture = std::make_unique<LoadedCapture>(launch, queue_, tools_, device_);
    }
    return (loaded_[file] = std::move(capture))->reproduce();
  }

  CUdevice device_;
  AddressSpace addresses_;  ///< Before the context, whose own memory then lies elsewhere.
  GpuFound gpu_;
  DeviceScope scope_{CudaDriver::get(), device_};
  GpuQueue queue_;
  MemoryTools tools_{queue_, compiled_tools(gpu_.architecture), gpu_.device.sm_count};
  std::string symbol_;
  std::map<std::string, std::unique_ptr<LoadedCapture>> loaded_;
};

}  // namespace

void serve_replays(int socket) {
  // A kernel's failed assertion at another size must not look like one in the program.
  std::ignore = std::freopen("/dev/null", "w", stderr);
  const std::optional<Message> first = receive_message(socket);
  if (!first) return;
  const auto setup = unpacked<ReplaySetup>(std::get<SurveyMessage>(*first));
  ReplayServer server{setup, ordinal_of(setup.gpu)};
  while (const std::optional<Message> request = receive_message(socket)) {
    try {
      send_message(
          socket,
          packed(server.answer(unpacked<ReplayRequest>(std::get<SurveyMessage>(*request)))));
    } catch (const OutOfGpuMemory&) {
      send_message(socket, WorkerFailure{WorkerFailure::Kind::Candidate,
                                         "the GPU has no room for six copies of its memory"});
      ::_exit(1);
    } catch (const DeviceError& error) {
      send_message(socket, WorkerFailure{WorkerFailure::Kind::Candidate, error.what()});
      ::_exit(1);
    }
  }
}

}  // namespace launchfit::detail::inline survey
