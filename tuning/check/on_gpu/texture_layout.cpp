#include "tuning/check/on_gpu/texture_layout.hpp"

#include <spdlog/fmt/fmt.h>

#include "tuning/problem/fills.hpp"
#include "tuning/problem/packing.hpp"

namespace launchfit::detail::inline tuning {

TextureLayout texture_layout(const Argument& argument, const ElementType& type,
                             const Instance& instance) {
  using Kind = ElementType::Kind;
  const Located here{argument.name, argument.place};
  if (type.bytes > 4 || type.fraction_bits != 0 || argument.is_custom || argument.lanes == 3 ||
      argument.lanes > 4)
    here.refuse(
        "a texture holds one, two or four of half, float or an integer of up to 32 bits; change "
        "its type");
  for (const auto& [name, values] : instance.problem().parameters) {
    const auto is_as_wide = [&, &own = name](const Value& value) {
      return type_of(argument, {{own, value}}).lanes == argument.lanes;
    };
    if (name == argument.type_parameter && !std::ranges::all_of(*values, is_as_wide))
      here.refuse("a texture's types must all have one width; tune each width by itself");
  }
  const std::array<std::array<CUarray_format, 3>, 3> formats{
      {{CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT32},
       {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT32},
       {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}}};
  TextureLayout layout{formats.at(static_cast<std::size_t>(type.kind)).at(type.bytes / 2),
                       static_cast<unsigned>(argument.lanes)};

  const TextureSettings settings = argument.texture.value_or(TextureSettings{});
  const std::size_t elements = bytes_of(argument, instance) / argument.type.bytes / argument.lanes;
  double texels = 1;
  for (std::size_t axis = 0; axis < settings.extents.size(); ++axis) {
    layout.extents.at(axis) = static_cast<std::size_t>(
        std::max<std::int64_t>(settings.extents[axis].integer(instance.shared_bindings()), 0));
    texels *= static_cast<double>(layout.extents.at(axis));
  }
  if (!settings.extents.empty() && texels != static_cast<double>(elements))
    here.refuse(fmt::format("has {} elements, and its texture's extents make {}; make them agree",
                            elements, texels));

  std::ranges::fill(layout.sampling.addressMode, static_cast<CUaddress_mode>(settings.address));
  layout.sampling.filterMode =
      settings.interpolates ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (type.kind != Kind::Real) layout.sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  if (settings.has_normalized_coordinates) layout.sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  return layout;
}

}  // namespace launchfit::detail::inline tuning
