#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "survey/capture/cubin.hpp"

namespace launchfit::detail::inline survey {

struct ModuleCode {
  std::string piece{};  ///< Empty if the disk had no room for it.
  CubinSymbols symbols{};
  const void* handle = nullptr;  ///< Its `CUmodule`, once that is known.
};

/// The modules that a process has loaded. CUPTI gives their code but not their handles, so a handle
/// is matched to code by a kernel's symbol. Not thread-safe.
class Modules {
 public:
  void add(std::uint32_t id, ModuleCode code) { by_id_[id] = std::move(code); }
  void remove(std::uint32_t id) { by_id_.erase(id); }

  /// For when the call that loaded it gives the handle.
  void set_handle(std::uint32_t id, const void* handle) {
    if (const auto found = by_id_.find(id); found != by_id_.end()) found->second.handle = handle;
  }

  /// Null if none has that kernel, or if unlike ones could be meant.
  const ModuleCode* find(const void* handle, std::string_view kernel) {
    ModuleCode* match = nullptr;
    bool is_ambiguous = false;
    for (auto& [id, code] : by_id_) {
      if (!code.symbols.functions.contains(kernel)) continue;
      if (code.handle == handle) return &code;
      if (code.handle != nullptr) continue;
      is_ambiguous = is_ambiguous || (match != nullptr && match->piece != code.piece);
      match = &code;
    }
    if (match == nullptr || is_ambiguous) return nullptr;
    match->handle = handle;
    return match;
  }

 private:
  std::map<std::uint32_t, ModuleCode> by_id_;
};

}  // namespace launchfit::detail::inline survey
