#pragma once

#include <gtest/gtest.h>

namespace launchfit::test {

/// For the `SetUp` of a test that replaces system calls with the linker's `--wrap`.
inline void skip_if_libraries_are_shared() {
#ifdef LAUNCHFIT_LIBRARIES_ARE_SHARED
  GTEST_SKIP() << "the linker cannot wrap calls within a shared library";
#endif
}

}  // namespace launchfit::test
