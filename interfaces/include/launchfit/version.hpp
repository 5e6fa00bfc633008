#pragma once

// The release that these headers belong to. They are macros so that `#if` can test them.

// NOLINTBEGIN(modernize-macro-to-enum)
#define LAUNCHFIT_VERSION_MAJOR 0
#define LAUNCHFIT_VERSION_MINOR 2
#define LAUNCHFIT_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

#define LAUNCHFIT_VERSION_STRING "0.2.0"
