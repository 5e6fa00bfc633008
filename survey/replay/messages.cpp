#include "survey/replay/messages.hpp"

#include <nlohmann/json.hpp>

namespace launchfit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                   shared_bytes)

namespace detail::inline survey {

namespace words {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Difference, changed, differing, stray, rounded, largest_rounding,
                                   digest)
}  // namespace words

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplaySetup, gpu, address_ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayRequest, kind, capture, disturbance, sizes, rounds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelRoom, sm_count, max_block, resident_blocks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayReply, fault, room, own_us, difference, times_us)

template <typename Content>
SurveyMessage packed(const Content& content) {
  return {nlohmann::json::to_msgpack(content)};
}

template <typename Content>
Content unpacked(const SurveyMessage& message) {
  return nlohmann::json::from_msgpack(message.bytes).get<Content>();
}

template SurveyMessage packed(const ReplaySetup&);
template SurveyMessage packed(const ReplayRequest&);
template SurveyMessage packed(const ReplayReply&);
template ReplaySetup unpacked(const SurveyMessage&);
template ReplayRequest unpacked(const SurveyMessage&);
template ReplayReply unpacked(const SurveyMessage&);

}  // namespace detail::inline survey
}  // namespace launchfit
