#pragma once

#include <string>
#include <vector>

#include <launchfit/search.hpp>
#include "tools/command/commands.hpp"
#include "tuning/space/model.hpp"

namespace launchfit::tools {

/// Recorded results, of which at least one has a time. Throws InputError.
History read_and_warn(const std::string& file);

/// The files of `--history`, each of which must bear on the space of the file `subject`.
std::vector<History> read_histories(const std::vector<std::string>& files,
                                    const std::string& subject, const SpaceModel& space,
                                    const Point& first, bool are_used);

}  // namespace launchfit::tools
