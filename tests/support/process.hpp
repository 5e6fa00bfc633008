#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace launchfit::test {

/// Forks. The child runs `body`, and exits with 0 unless it throws or a test expectation fails.
pid_t start_child(const std::function<void()>& body);

/// The exit status, or 128 plus the signal.
int wait_for(pid_t child);

inline int in_child(const std::function<void()>& body) { return wait_for(start_child(body)); }

/// Permissions do not bind root, so a child that tests them becomes nobody.
void give_up_root();

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program in `folder`, with `variables` (each `NAME=value`) added to the environment.
Outcome run_program(const Folder& folder, const std::vector<std::string>& command,
                    const std::vector<std::string>& variables = {});

/// Sets an environment variable, and unsets it at the end.
class Variable {
 public:
  Variable(const char* name, const std::string& value);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable();

 private:
  const char* name_;
};

}  // namespace launchfit::test
