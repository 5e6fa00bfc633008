#include "survey/capture/snapshot.hpp"

#include <cstring>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include <launchfit/errors.hpp>
#include "support/background_thread.hpp"

namespace launchfit::detail::inline survey {
namespace {

constexpr const char* capturing = "capturing it";
constexpr std::size_t pieces_in_flight = 8;

/// The buffer that `CU_LAUNCH_PARAM_BUFFER_POINTER` names; null if there is none.
const std::uint8_t* packed_arguments(void* const* extra) {
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (reinterpret_cast<std::uintptr_t>(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
      return static_cast<const std::uint8_t*>(extra[1]);
  }
  return nullptr;
}

LoadedFunction load_in(CUcontext context, const LaunchCall& call) {
  const CudaDriver& driver = CudaDriver::get();
  driver.check(driver.push_context(context), capturing);
  LoadedFunction loaded{call.function};
  // A launch takes either kind of handle, and the calls for functions refuse a kernel's.
  int registers = 0;
  if (driver.function_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, call.function) !=
          CUDA_SUCCESS ||
      driver.function_module(&loaded.module, call.function) != CUDA_SUCCESS) {
    driver.check(
        driver.kernel_function(&loaded.function, reinterpret_cast<CUkernel>(call.function)),
        capturing);
    driver.check(driver.function_module(&loaded.module, loaded.function), capturing);
  }
  const std::uint8_t* const packed = packed_arguments(call.extra);
  std::size_t offset = 0;
  std::size_t bytes = 0;
  for (std::size_t i = 0;
       driver.function_parameter(loaded.function, i, &offset, &bytes) == CUDA_SUCCESS; ++i) {
    if (call.arguments == nullptr && packed == nullptr)
      throw DeviceError("it was given no arguments");
    const auto* const value = call.arguments == nullptr
                                  ? packed + offset
                                  : static_cast<const std::uint8_t*>(call.arguments[i]);
    loaded.parameters.emplace_back(value, value + bytes);
  }
  return loaded;
}

void refuse_if_unusable(const Allocation& allocation, const void* context) {
  using Kind = Allocation::Kind;
  if (allocation.kind == Kind::Managed) throw Obstacle("it can reach managed memory");
  if (allocation.kind == Kind::Host) throw Obstacle("it can reach mapped host memory");
  if (allocation.kind == Kind::Graph) throw Obstacle("it can reach memory that a graph allocated");
  if (allocation.kind == Kind::Device && allocation.context != nullptr &&
      allocation.context != context)
    throw Obstacle("it can reach the memory of several GPUs or contexts");
}

/// They last, since faulting in new pages takes longer than the copy.
std::string& staging_buffer(std::size_t position) {
  static auto* const buffers = new std::array<std::string, pieces_in_flight>;
  std::string& buffer = buffers->at(position % pieces_in_flight);
  buffer.resize(capture_piece_bytes);
  return buffer;
}

/// For drivers that cannot record an event for a whole context. A call that outlasts `patience` is
/// left to end by itself.
bool synchronize_within(std::chrono::milliseconds patience) {
  const CudaDriver& driver = CudaDriver::get();
  const auto promise = std::make_shared<std::promise<CUresult>>();
  std::future<CUresult> result = promise->get_future();
  start_background_thread([&driver, promise, context = driver.live_context()] {
    const CUresult pushed = driver.push_context(context);
    promise->set_value(pushed == CUDA_SUCCESS ? driver.synchronize_context() : pushed);
  }).detach();
  if (result.wait_for(patience) != std::future_status::ready) return false;
  driver.check(result.get(), capturing);
  return true;
}

}  // namespace

bool wait_until_idle(std::chrono::milliseconds patience) {
  const CudaDriver& driver = CudaDriver::get();
  if (driver.record_context_event == nullptr) return synchronize_within(patience);
  CUevent event = nullptr;
  driver.check(driver.create_event(&event, CU_EVENT_DISABLE_TIMING), capturing);
  const std::unique_ptr<CUevent_st, decltype(driver.destroy_event)> owner{event,
                                                                          driver.destroy_event};
  driver.check(driver.record_context_event(driver.live_context(), event), capturing);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  CUresult state = driver.query_event(event);
  for (; state == CUDA_ERROR_NOT_READY; state = driver.query_event(event)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  }
  driver.check(state, capturing);
  return true;
}

LoadedFunction load_function(const LaunchCall& call) {
  // CUPTI need not report a module that is loaded from inside one of its callbacks.
  return std::async(std::launch::async, load_in, CudaDriver::get().live_context(), call).get();
}

Snapshot::Snapshot(const LaunchCall& call, std::string symbol, const LoadedFunction& function,
                   const ModuleCode& code, const Allocations& allocations,
                   const std::multiset<std::uint64_t>& textures, const PieceStore& store)
    : store_(store),
      stream_(nullptr, driver_.destroy_stream),
      launch_{.symbol = std::move(symbol),
              .code = code.piece,
              .gpu = driver_.uuid_of(driver_.thread_device().value_or(0)),
              .sizes = call.sizes,
              .is_cooperative = call.is_cooperative,
              .had_textures = !textures.empty(),
              .parameters = function.parameters} {
  add_variables(function.module, code);
  refuse_handles(textures);
  CUstream stream = nullptr;
  driver_.check(driver_.create_stream(&stream, CU_STREAM_NON_BLOCKING), capturing);
  stream_.reset(stream);

  std::set<std::uint64_t> reached;
  for (const std::vector<std::uint8_t>& parameter : launch_.parameters)
    reached.merge(allocations.reached_from(std::as_bytes(std::span{parameter})));
  std::set<std::uint64_t> listed;
  for (std::size_t next = 0;; ++next) {
    for (const std::uint64_t address : std::exchange(reached, {})) {
      if (!listed.insert(address).second) continue;
      refuse_if_unusable(allocations.at(address), driver_.live_context());
      launch_.regions.push_back({.address = address, .bytes = allocations.at(address).bytes});
    }
    if (next == launch_.regions.size()) break;
    launch_.regions[next].before = copy(launch_.regions[next], allocations, reached);
  }
}

void Snapshot::add_variables(CUmodule module, const ModuleCode& code) {
  for (const std::string& name : code.symbols.variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (driver_.module_variable(&address, &bytes, module, name.c_str()) == CUDA_SUCCESS &&
        bytes > 0)
      launch_.regions.push_back({name, address, bytes});
  }
}

/// These would mean something else in another process.
void Snapshot::refuse_handles(const std::multiset<std::uint64_t>& textures) const {
  for (const std::vector<std::uint8_t>& parameter : launch_.parameters) {
    std::uint64_t word = 0;
    if (parameter.size() != sizeof(word)) continue;
    std::memcpy(&word, parameter.data(), sizeof(word));
    if (textures.contains(word)) throw Obstacle("it seems to take a texture or surface object");
    for (const CapturedRegion& variable : launch_.regions) {
      if (word - variable.address < variable.bytes)
        throw Obstacle("it takes the address of a module's variable");
    }
  }
}

std::vector<std::string> Snapshot::copy(const CapturedRegion& region,
                                        const Allocations& allocations,
                                        std::set<std::uint64_t>& reached) {
  const auto keep = [&](std::string_view bytes) {
    return std::pair{store_.keep(bytes), allocations.reached_from(std::as_bytes(std::span{bytes}))};
  };
  const auto policy =
      region.bytes > capture_piece_bytes ? std::launch::async : std::launch::deferred;
  std::vector<std::string> names;
  std::deque<decltype(std::async(keep, std::string_view{}))> pending;
  for (std::size_t offset = 0; offset < region.bytes || !pending.empty();) {
    if (offset < region.bytes && pending.size() < pieces_in_flight) {
      std::string& buffer = staging_buffer(offset / capture_piece_bytes);
      const std::size_t bytes = std::min(capture_piece_bytes, region.bytes - offset);
      driver_.check(
          driver_.copy(address_of(buffer.data()), region.address + offset, bytes, stream_.get()),
          capturing);
      driver_.check(driver_.wait_for_stream(stream_.get()), capturing);
      pending.push_back(std::async(policy, keep, std::string_view{buffer}.substr(0, bytes)));
      offset += bytes;
      continue;
    }
    auto [name, pointed_at] = pending.front().get();
    pending.pop_front();
    names.push_back(std::move(name));
    reached.merge(pointed_at);
  }
  return names;
}

CapturedLaunch Snapshot::finish() {
  std::set<std::uint64_t> none;
  for (CapturedRegion& region : launch_.regions) region.after = copy(region, {}, none);
  return std::move(launch_);
}

}  // namespace launchfit::detail::inline survey
