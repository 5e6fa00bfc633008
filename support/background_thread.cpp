#include "support/background_thread.hpp"

#include <pthread.h>

#include <csignal>
#include <utility>

namespace launchfit::detail::inline support {
namespace {

/// A thread inherits the mask that its maker has.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all{};
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_background_thread(std::function<void()> body) {
  const SignalsBlocked blocked;
  return std::thread{std::move(body)};
}

}  // namespace launchfit::detail::inline support
