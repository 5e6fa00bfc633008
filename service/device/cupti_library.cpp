#include "service/device/cupti_library.hpp"

#include <spdlog/fmt/fmt.h>

#include <launchfit/errors.hpp>
#include "service/device/shared_library.hpp"

namespace launchfit::detail {

CuptiLibrary CuptiLibrary::load() {
  const std::string file = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  const SharedLibrary library{"CUPTI library",
                              {file, LAUNCHFIT_CUPTI_FOLDER "/" + file},
                              "add its folder in the CUDA Toolkit to LD_LIBRARY_PATH"};
  CuptiLibrary cupti;
  library.need(cupti.result_text, "cuptiGetResultString");
  library.need(cupti.subscribe, "cuptiSubscribe");
  library.need(cupti.unsubscribe, "cuptiUnsubscribe");
  library.need(cupti.callback_name, "cuptiGetCallbackName");
  library.need(cupti.enable_callback, "cuptiEnableCallback");
  library.need(cupti.set_attribute, "cuptiActivitySetAttribute");
  library.need(cupti.register_buffers, "cuptiActivityRegisterCallbacks");
  library.need(cupti.enable, "cuptiActivityEnable");
  library.need(cupti.enable_and_dump, "cuptiActivityEnableAndDump");
  library.need(cupti.disable, "cuptiActivityDisable");
  library.need(cupti.flush, "cuptiActivityFlushAll");
  library.need(cupti.next_record, "cuptiActivityGetNextRecord");
  library.need(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords");
  library.need(cupti.finalize, "cuptiFinalize");
  return cupti;
}

void CuptiLibrary::check(CUptiResult result, const char* action) const {
  if (result == CUPTI_SUCCESS) return;
  const char* name = "an error";
  result_text(result, &name);
  throw DeviceError(fmt::format("CUPTI answered {} when {}", name, action));
}

}  // namespace launchfit::detail
