#pragma once

#include <cupti.h>

#include <string_view>
#include <vector>

#include <launchfit/errors.hpp>
#include "gpu/shared_library.hpp"

namespace launchfit::detail::inline gpu {

/// CUPTI, loaded at run time. Loading it does not attach it to the driver; its first call does.
/// Making one throws DeviceError if there is none.
struct CuptiLibrary {
  /// Throws DeviceError naming `action` and the error, unless `result` is success.
  void check(CUptiResult result, const char* action) const {
    if (result == CUPTI_SUCCESS) return;
    const char* name = "an error";
    result_text(result, &name);
    throw DeviceError(std::string{"CUPTI answered "} + name + " when " + action);
  }

  /// Buffers for each thread are the default from CUDA 13 on. No lock guards those, so a flush can
  /// free one just as its thread starts to write to it.
  void share_buffers() const {
    std::uint8_t per_thread = 0;
    std::size_t bytes = sizeof per_thread;
    check(set_attribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &bytes, &per_thread),
          "sharing its buffers");
  }

  /// The driver calls that it can report, and whose names are wanted.
  [[nodiscard]] std::vector<CUpti_CallbackId> driver_calls(
      bool (*is_wanted)(std::string_view)) const {
    constexpr CUpti_CallbackId room_for_later_calls = 2 * CUPTI_DRIVER_TRACE_CBID_SIZE;
    std::vector<CUpti_CallbackId> calls;
    for (CUpti_CallbackId call = 1; call < room_for_later_calls; ++call) {
      const char* name = nullptr;
      if (callback_name(CUPTI_CB_DOMAIN_DRIVER_API, call, &name) == CUPTI_SUCCESS &&
          name != nullptr && is_wanted(name))
        calls.push_back(call);
    }
    return calls;
  }

  SharedLibrary library{"CUPTI library", "libcupti.so." + std::to_string(CUDA_VERSION / 1000),
                        "add its folder in the CUDA Toolkit to LD_LIBRARY_PATH",
                        toolkit_folders({"lib64", "lib", "extras/CUPTI/lib64"})};
  decltype(&cuptiGetResultString) result_text = library.need("cuptiGetResultString");
  decltype(&cuptiSubscribe) subscribe = library.need("cuptiSubscribe");
  decltype(&cuptiUnsubscribe) unsubscribe = library.need("cuptiUnsubscribe");
  decltype(&cuptiGetCallbackName) callback_name = library.need("cuptiGetCallbackName");
  decltype(&cuptiEnableCallback) enable_callback = library.need("cuptiEnableCallback");
  decltype(&cuptiActivitySetAttribute) set_attribute = library.need("cuptiActivitySetAttribute");
  decltype(&cuptiActivityRegisterCallbacks) register_buffers =
      library.need("cuptiActivityRegisterCallbacks");
  decltype(&cuptiActivityEnable) enable = library.need("cuptiActivityEnable");
  decltype(&cuptiActivityEnableAndDump) enable_and_dump =
      library.need("cuptiActivityEnableAndDump");
  decltype(&cuptiActivityDisable) disable = library.need("cuptiActivityDisable");
  decltype(&cuptiActivityFlushAll) flush = library.need("cuptiActivityFlushAll");
  decltype(&cuptiActivityGetNextRecord) next_record = library.need("cuptiActivityGetNextRecord");
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records =
      library.need("cuptiActivityGetNumDroppedRecords");
  decltype(&cuptiFinalize) finalize = library.need("cuptiFinalize");
};

}  // namespace launchfit::detail::inline gpu
