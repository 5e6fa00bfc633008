#pragma once

#include <stdexcept>

// Errors are thrown in the host and caught in plugins, which may hide their symbols by default.
#pragma GCC visibility push(default)

namespace launchfit {

/// The base of every error that Launchfit throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A null pointer, a negative size, or another argument that cannot be right.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// No kernel is registered under that name and index.
class UnknownKernelError : public Error {
 public:
  using Error::Error;
};

/// No launch of the kernel is legal for what was asked.
class LaunchLimitError : public Error {
 public:
  using Error::Error;
};

/// An options file, environment variable, profile or device description is unusable.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A profile could not be written.
class SaveError : public Error {
 public:
  using Error::Error;
};

/// Tuning found no configuration that runs and gives the right output.
class TuningError : public Error {
 public:
  using Error::Error;
};

/// There is no usable GPU, or CUDA refused a query.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// This process was forked after its parent started CUDA, so it can never use a GPU.
class ForkError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace launchfit

#pragma GCC visibility pop
