"""The errors of <launchfit/errors.hpp>. The native module raises them by name."""


class Error(RuntimeError):
    """The base of every error that is Launchfit's own."""


class ArgumentError(Error, ValueError):
    """An argument that cannot be right."""


class UnknownKernelError(Error, LookupError):
    """No kernel is registered under that name and index."""


class LaunchLimitError(Error):
    """No launch of the kernel is legal for what was asked."""


class InputError(Error, ValueError):
    """An option, a file or a problem is unusable."""


class SaveError(Error):
    """A file could not be written."""


class TuningError(Error):
    """No configuration ran, or one gave another output than the answer."""


class DeviceError(Error):
    """There is no usable GPU, or CUDA refused a call."""


class ForkError(DeviceError):
    """This process was forked after its parent started CUDA, so it can never use a GPU."""


class MismatchWarning(UserWarning):
    """Configurations of one kernel gave different outputs."""
