#pragma once

#include <functional>
#include <thread>

namespace launchfit::detail::inline support {

/// A thread that takes none of the host's signals.
std::thread start_background_thread(std::function<void()> body);

}  // namespace launchfit::detail::inline support
