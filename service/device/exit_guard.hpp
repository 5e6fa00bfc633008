#pragma once

// A static or leaked service outlives `main`. Its threads must be out of CUDA, CUPTI and the host's
// log sink before the process starts to destroy those.

namespace launchfit::detail::inline service {

/// Makes `exit` end all background work before it runs any clean-up that is registered so far.
/// Libraries register theirs as they are first used, so call it again after such a use.
void watch_for_exit();

/// `action` runs at exit, once background work has ended. There is room for one.
void set_exit_action(void (*action)());

bool is_exiting();

/// Marks a piece of background work. Exit waits for it, for up to two seconds.
class BackgroundWork {
 public:
  BackgroundWork();
  BackgroundWork(const BackgroundWork&) = delete;
  BackgroundWork& operator=(const BackgroundWork&) = delete;
  ~BackgroundWork();

  /// False once the process is exiting.
  [[nodiscard]] bool may_run() const { return may_run_; }

 private:
  bool may_run_;
};

}  // namespace launchfit::detail::inline service
