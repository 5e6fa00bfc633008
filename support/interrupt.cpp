#include "support/interrupt.hpp"

#include <csignal>
#include <initializer_list>

namespace launchfit::detail::inline support {
namespace {

volatile std::sig_atomic_t has_had_signal = 0;

void catch_signals(std::initializer_list<int> signals, unsigned flags) {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { has_had_signal = 1; };
  action.sa_flags = static_cast<int>(flags | SA_RESTART);
  for (const int signal : signals) sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_first_interrupt() { catch_signals({SIGINT, SIGTERM}, SA_RESETHAND); }

void catch_every_interrupt() {
  catch_signals({SIGINT, SIGTERM}, 0);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) catch_signals({SIGHUP}, 0);
}

bool is_interrupted() { return has_had_signal != 0; }

}  // namespace launchfit::detail::inline support
