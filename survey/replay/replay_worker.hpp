#pragma once

namespace launchfit::detail::inline survey {

/// The whole life of a `launchfit-worker` in the replay role, which talks over `socket`.
void serve_replays(int socket);

}  // namespace launchfit::detail::inline survey
