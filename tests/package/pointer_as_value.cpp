// This must compile, with a warning.

#include <launchfit/parameters.hpp>

namespace {

[[maybe_unused]] void set_count(launchfit::Parameters& parameters, const int* count) {
  parameters.set("count", count);
}

}  // namespace
