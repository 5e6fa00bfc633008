#include <spdlog/fmt/fmt.h>

#include <charconv>

#include <launchfit/errors.hpp>
#include "profiles/src/json_input.hpp"
#include "profiles/src/profile_format.hpp"
#include "profiles/src/variant_reader.hpp"
#include "profiles/src/variants.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

using nlohmann::json;

/// Edited sizes are no longer what the origin and the time say. A stamp of another origin means
/// that the editor chose the label too, and then the label stands.
void apply_stamp(Band& band, const std::string& stamp) {
  if (!stamp.starts_with(to_string(band.origin))) return;
  band.stamped = stamp == stamp_of(band);
  if (!band.stamped && band.origin != Origin::Pinned) {
    band.origin = Origin::File;
    band.time_us.reset();
    band.gain = 0;
  }
}

Band read_band(JsonFields fields, SizeClass size_class = any_size) {
  Band band{.size_class = size_class};
  band.usage_start = fields.integer("usage_start");
  band.usage_end = fields.integer("usage_end");
  band.sizes = {fields.integer("grid_x"),  fields.integer("grid_y"),  fields.integer("grid_z"),
                fields.integer("block_x"), fields.integer("block_y"), fields.integer("block_z")};
  band.origin = read_origin(fields, {Origin::Pinned, Origin::Tuned, Origin::Learned, Origin::File,
                                     Origin::Borrowed, Origin::Occupancy});
  band.time_us = read_time(fields);
  band.gain = read_gain(fields);
  band.fingerprint = fields.text_or_empty("fingerprint");
  apply_stamp(band, fields.text_or_empty("stamp"));
  band.provisional =
      fields.optional_flag("provisional").value_or(false) && band.origin == Origin::Learned;
  const std::string withdrawn = fields.text_or_empty("withdrawn_sizes");
  std::from_chars(withdrawn.data(), withdrawn.data() + withdrawn.size(), band.withdrawn, 16);
  band.unknown = fields.rest();
  return band;
}

Band read_sized_band(JsonFields fields) {
  const int size_class = fields.integer("size_class");
  if (size_class < 0 || size_class > max_size_class) {
    fields.refuse(fmt::format(R"("size_class" is {}; it must be log2 of the items, from 0 to {})",
                              size_class, max_size_class));
  }
  return read_band(std::move(fields), static_cast<SizeClass>(size_class));
}

void read_kernel_info(json& object, const std::function<std::string()>& place,
                      KernelRecord& kernel) {
  JsonFields fields{object, place};
  json sized = fields.array_or_empty("sized_bands");
  for (std::size_t i = 0; i < sized.size(); ++i) {
    const auto band_place = [&] { return fmt::format("{}.sized_bands[{}]", place(), i); };
    kernel.bands.push_back(read_sized_band({sized[i], band_place}));
  }
  kernel.symbol = fields.text_or_empty("symbol");
  kernel.used = fields.optional_flag("used");
  kernel.block_hint = fields.integer_or("block_hint", 0);
  kernel.grid_hint = fields.integer_or("grid_hint", 0);
  kernel.unknown = fields.rest();
}

void check_version(JsonFields& fields) {
  const int version = fields.integer_or("format_version", format_version);
  if (version < 1) fields.refuse("\"format_version\" must be 1 or more, or left out");
  if (version > format_version) {
    fields.refuse(
        fmt::format("has format version {}, and this Launchfit reads up to version {}; "
                    "use a newer Launchfit",
                    version, format_version));
  }
}

class EntryReader {
 public:
  EntryReader(const std::string& file, std::size_t position) : file_(file), position_(position) {}

  Entry read(json& object) && {
    JsonFields fields{object, [this] { return place(); }};
    check_version(fields);
    entry_.device.name = trimmed(fields.text("device"));
    entry_.tool = fields.text("name");
    entry_.device.capability = trimmed(fields.text_or_empty("compute_capability"));
    entry_.device.sm_count = fields.integer_or("sm_count", 0);
    if (entry_.device.sm_count < 0) fields.refuse("\"sm_count\" must not be negative");

    json kernels = fields.array("kernels");
    json infos = fields.array_or_empty("kernel_info");
    if (infos.size() > kernels.size()) {
      fields.refuse(
          R"("kernel_info" is longer than "kernels"; write [] for a kernel with no band)");
    }
    entry_.kernels.resize(kernels.size());
    for (kernel_ = 0; kernel_ < kernels.size(); ++kernel_) {
      read_bands(kernels[kernel_]);
      if (kernel_ >= infos.size()) continue;
      const auto info_place = [this] {
        return fmt::format("{}, kernel_info[{}]", place(), kernel_);
      };
      read_kernel_info(infos[kernel_], info_place, entry_.kernels[kernel_]);
    }
    json variants = fields.array_or_empty("tuned_variants");
    const auto variant_place = [this] {
      return fmt::format("{}, {}", place(), variant_path(entry_.variants.size()));
    };
    for (json& variant : variants)
      entry_.variants.push_back(read_variant({variant, variant_place}));
    entry_.unknown = fields.rest();
    return std::move(entry_);
  }

 private:
  void read_bands(json& list) {
    if (!list.is_array()) {
      throw InputError(fmt::format(
          "{}, kernels[{}]: expected an array of bands; put it in brackets", place(), kernel_));
    }
    std::vector<Band>& bands = entry_.kernels[kernel_].bands;
    const auto band_place = [&] {
      return fmt::format("{}, kernels[{}][{}]", place(), kernel_, bands.size());
    };
    bands.reserve(list.size());
    for (json& band : list) bands.push_back(read_band({band, band_place}));
  }

  [[nodiscard]] std::string place() const {
    if (entry_.tool.empty()) return fmt::format("{}: entry {}", file_, position_ + 1);
    return fmt::format("{}: {}", file_, describe(entry_, position_));
  }

  const std::string& file_;
  std::size_t position_;
  std::size_t kernel_ = 0;
  Entry entry_;
};

}  // namespace

Profile parse_profile(std::string text, const std::string& file) {
  Profile profile;
  for_each_json_entry(std::move(text), file, [&](json& entry) {
    profile.push_back(EntryReader{file, profile.size()}.read(entry));
  });
  return profile;
}

Profile read_profile(const std::filesystem::path& file) {
  return parse_profile(read_file(file, max_profile_mebibytes), file.string());
}

}  // namespace launchfit::detail::inline profiles
