#pragma once

namespace launchfit::detail::inline support {

/// From now on the first SIGINT or SIGTERM only sets a flag. A second ends the program at once.
void catch_first_interrupt();

/// The same for every such signal, and for SIGHUP unless that is ignored. For a program that must
/// clean up.
void catch_every_interrupt();

bool is_interrupted();

}  // namespace launchfit::detail::inline support
