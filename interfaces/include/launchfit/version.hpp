#pragma once

// The release that these headers belong to. They are macros so that `#if` can test them.

// NOLINTBEGIN(modernize-macro-to-enum)
/// The first number of the release.
#define LAUNCHFIT_VERSION_MAJOR 0
/// The second number of the release.
#define LAUNCHFIT_VERSION_MINOR 2
/// The third number of the release.
#define LAUNCHFIT_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// All three, with dots between them.
#define LAUNCHFIT_VERSION_STRING "0.2.0"
