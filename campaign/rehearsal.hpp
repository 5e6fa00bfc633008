#pragma once

#include <map>

#include "campaign/tuning_target.hpp"
#include "tuning/formats/results_file.hpp"

// Recorded results in place of a GPU.

namespace launchfit::detail::inline campaign {

/// What such results are filed under. No GPU has this name, so they are never served.
DeviceKey replayed_device(const Work& work);
bool is_replayed(std::string_view device_name);

/// The recorded results that lie in a space. Throws InputError if none of those has a time.
std::map<Point, std::size_t> recorded_points(const ResultsFile& recorded,
                                             const std::filesystem::path& file,
                                             const Outline& outline);

ResultsFile read_recording(const std::filesystem::path& file);

TaskResult rehearse(const Work& work, const Outline& outline, const Assignment& assignment);

}  // namespace launchfit::detail::inline campaign
