#pragma once

#include <nlohmann/json.hpp>

#include "tuning/jit/compile_job.hpp"

// For MessagePack, which has a type for raw bytes.

namespace launchfit::detail::inline tuning {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeaderState, path, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParameterShape, kind, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleVariable, symbol, space)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntryPoint, symbol, signature, cluster)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileJob, path, text, kernels, options, include_folders,
                                   headers, foreign_headers, is_cacheable, compiler, macros,
                                   cleaned_headers)

inline void to_json(nlohmann::json& json, const CompiledKernel& kernel) {
  json = nlohmann::json::array({nlohmann::json::binary(kernel.cubin), kernel.entries,
                                kernel.variables, kernel.redefined_macros, kernel.uses_grid_group});
}

inline void from_json(const nlohmann::json& json, CompiledKernel& kernel) {
  kernel = {json.at(0).get_binary(), json.at(1), json.at(2), json.at(3), json.at(4)};
}

}  // namespace launchfit::detail::inline tuning
