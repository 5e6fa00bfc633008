// Built in place of the tracer where the toolkit has no CUPTI headers.

#include <launchfit/errors.hpp>
#include "service/device/timing.hpp"

namespace launchfit::detail::inline service {

std::unique_ptr<ITracer> make_cupti_tracer() {
  throw DeviceError("Launchfit was built without CUPTI; install its headers and build again");
}

}  // namespace launchfit::detail::inline service
