// This must compile, with a warning.

#include <launchfit/parameters.hpp>

int main(int count, char** /*words*/) {
  launchfit::Parameters parameters;
  parameters.set("count", &count);
  return parameters.get("count");
}
