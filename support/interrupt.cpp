#include "support/interrupt.hpp"

#include <csignal>
#include <initializer_list>

namespace launchfit::detail::inline support {
namespace {

volatile std::sig_atomic_t has_had_signal = 0;

}  // namespace

void catch_first_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { has_had_signal = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool is_interrupted() { return has_had_signal != 0; }

}  // namespace launchfit::detail::inline support
