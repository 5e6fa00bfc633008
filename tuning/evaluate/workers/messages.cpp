#include "tuning/evaluate/workers/messages.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "tuning/jit/compile_job_json.hpp"

namespace launchfit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProblemSize, x, y, z)

namespace detail::inline tuning {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceKey, name, capability, sm_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compilation, kernel, was_cached, cache_fault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, file, text, sizes, objective, ordinal, checks_outputs,
                                   flushes_l2)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuFound, device, architecture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuReady, device)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RequestedCandidate, point, kernel, is_default)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureRequest, candidates, is_final, seconds, inspector,
                                   reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step, candidate, work)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CandidateResult, outcome, message, samples, is_dropped, error,
                                   resources, check_s, is_surely_wrong)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureResult, candidates, notices, checks, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerFailure, kind, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SurveyMessage, bytes)

namespace {

template <std::size_t Index = 0>
Message decoded(std::size_t index, const nlohmann::json& body) {
  if constexpr (Index + 1 < std::variant_size_v<Message>) {
    if (index != Index) return decoded<Index + 1>(index, body);
  }
  return body.get<std::variant_alternative_t<Index, Message>>();
}

/// `transfer` is `send` or `recv`.
template <typename Transfer>
bool transfer_all(const Transfer& transfer, int socket, void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t moved = TEMP_FAILURE_RETRY(
        transfer(socket, static_cast<char*>(data) + done, bytes - done, MSG_NOSIGNAL));
    if (moved <= 0) return false;
    done += static_cast<std::size_t>(moved);
  }
  return true;
}

}  // namespace

bool send_message(int socket, const Message& message) {
  std::vector<std::uint8_t> body =
      std::visit([](const auto& held) { return nlohmann::json::to_msgpack(held); }, message);
  std::array<std::size_t, 2> head{message.index(), body.size()};
  return transfer_all(::send, socket, head.data(), sizeof(head)) &&
         transfer_all(::send, socket, body.data(), body.size());
}

std::optional<Message> receive_message(int socket) {
  std::array<std::size_t, 2> head{};
  if (!transfer_all(::recv, socket, head.data(), sizeof(head))) return std::nullopt;
  std::vector<std::uint8_t> body(head[1]);
  if (!transfer_all(::recv, socket, body.data(), body.size())) return std::nullopt;
  return decoded(head[0], nlohmann::json::from_msgpack(body));
}

}  // namespace detail::inline tuning
}  // namespace launchfit
