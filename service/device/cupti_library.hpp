#pragma once

#include <cupti.h>

namespace launchfit::detail {

/// CUPTI, loaded at run time. Loading it does not attach it to the driver; its first call does.
struct CuptiLibrary {
  /// Throws DeviceError.
  static CuptiLibrary load();

  /// Throws DeviceError naming `action` and the error, unless `result` is success.
  void check(CUptiResult result, const char* action) const;

  decltype(&cuptiGetResultString) result_text = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityEnableAndDump) enable_and_dump = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiFinalize) finalize = nullptr;
};

}  // namespace launchfit::detail
