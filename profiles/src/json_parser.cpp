#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <vector>

#include <launchfit/errors.hpp>
#include "profiles/src/json_input.hpp"
#include "profiles/src/profile.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

using nlohmann::json;

[[noreturn]] void refuse_line(const std::string& file, std::string_view before,
                              std::string_view cause) {
  throw InputError(fmt::format("{}:{}: {}", file, std::ranges::count(before, '\n') + 1, cause));
}

/// Builds one entry at a time. The library's own builder keeps the last of two equal keys without
/// a word, and would hold a whole oversized file before any limit could be checked.
class EntryBuilder {
 public:
  EntryBuilder(std::istringstream& input, const std::string& file,
               const std::function<void(json&)>& take)
      : input_(input), file_(file), take_(take) {}

  bool null() { return scalar(nullptr); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(json::number_integer_t value) { return scalar(value); }
  bool number_unsigned(json::number_unsigned_t value) { return scalar(value); }
  bool number_float(json::number_float_t value, const std::string& /*text*/) {
    return scalar(value);
  }
  bool string(const std::string& value) { return scalar(value); }
  bool binary(const json::binary_t& value) { return scalar(value); }
  bool start_object(std::size_t /*size*/) { return open(json::value_t::object); }
  bool end_object() { return close(); }

  bool start_array(std::size_t /*size*/) {
    if (in_root_array_ || !open_.empty()) return open(json::value_t::array);
    in_root_array_ = true;
    return true;
  }

  bool end_array() { return open_.empty() || close(); }

  bool key(const std::string& name) {
    const auto [member, is_new] = open_.back()->get_ref<json::object_t&>().try_emplace(name);
    if (!is_new) refuse(fmt::format("the key {} appears twice; keep one", in_quotes(name)));
    member_ = &member->second;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& error) {
    const std::string_view before = input_.view().substr(0, position);
    if (before.ends_with(']') || before.ends_with('}')) {
      const std::string_view rest = trimmed(before.substr(0, before.size() - 1));
      if (rest.ends_with(',')) {
        refuse_at(static_cast<std::size_t>(&rest.back() - before.data()),
                  "a trailing comma; remove it");
      }
    }
    refuse_at(position, syntax_fault(error));
  }

 private:
  [[noreturn]] void refuse_at(std::size_t position, std::string_view cause) const {
    refuse_line(file_, input_.view().substr(0, position), cause);
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    refuse_at(static_cast<std::size_t>(input_.tellg()), cause);
  }

  json& next_slot() {
    if (open_.empty()) {
      if (++entries_ > max_json_entries) {
        refuse(fmt::format("over the limit of {} entries; split the file", max_json_entries));
      }
      return entry_;
    }
    if (open_.back()->is_object()) return *member_;
    auto& array = open_.back()->get_ref<json::array_t&>();
    if (array.size() > std::size_t{max_kernel_index}) {
      refuse(fmt::format("a list runs past index {}, the limit; shorten it", max_kernel_index));
    }
    return array.emplace_back();
  }

  bool scalar(json value) {
    next_slot() = std::move(value);
    if (open_.empty()) take_(entry_);
    return true;
  }

  bool open(json::value_t kind) {
    // An entry's own array counts even where it is left out, since saving puts it back.
    if (open_.size() + 1 == max_json_depth) {
      refuse(fmt::format("nested past the limit of {} levels; flatten it", max_json_depth));
    }
    json& slot = next_slot();
    slot = json(kind);
    open_.push_back(&slot);
    return true;
  }

  bool close() {
    open_.pop_back();
    if (open_.empty()) take_(entry_);
    return true;
  }

  std::istringstream& input_;
  const std::string& file_;
  const std::function<void(json&)>& take_;
  json entry_;
  std::vector<json*> open_;
  json* member_ = nullptr;
  std::size_t entries_ = 0;
  bool in_root_array_ = false;
};

}  // namespace

std::string syntax_fault(const json::exception& error) {
  std::string_view cause = error.what();
  cause = cause.substr(cause.find("] ") + 2);
  cause = cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 300));
  return fmt::format("not valid UTF-8 JSON ({}); correct it there", cause);
}

namespace {

/// For a sound file of another tuner that none of our readers takes; and else null.
const char* foreign_format(std::string_view start) {
  const auto has_keys = [](std::string_view text, std::initializer_list<const char*> keys) {
    return std::ranges::all_of(keys, [&](const char* key) {
      const std::size_t at = text.find(fmt::format("\"{}\"", key));
      return at != std::string_view::npos &&
             trimmed(text.substr(at + std::strlen(key) + 2)).starts_with(':');
    });
  };
  const bool is_xml = start.find("<TuningOutput") < start.find('{');
  if (is_xml || (has_keys(start, {"Metadata", "Results"}) &&
                 !has_keys(start, {"ConfigurationSpace"}) && !has_keys(start, {"kernels"}))) {
    return "holds results in KTT's own format, which Launchfit does not read; have KTT write them "
           "as T4";
  }
  if (has_keys(start.substr(0, start.find('}')), {"key", "tunable_parameters"})) {
    return "is a wisdom file of Kernel Launcher, which Launchfit does not read; for its results, "
           "give the Kernel Tuner cache that it was made from";
  }
  return nullptr;
}

}  // namespace

void check_json_text(std::string_view text, const std::string& file) {
  if (trimmed(text).empty()) throw InputError(file + ": is empty; restore it or leave it out");
  if (const char* const fault = foreign_format(text.substr(0, 1 << 16)))
    throw InputError(file + ": " + fault);
  // The parser takes a zero byte for the end, and would ignore whatever follows it.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    refuse_line(file, text.substr(0, zero),
                "holds a zero byte; save it as UTF-8 text, or restore it if damaged");
  }
}

void for_each_json_entry(std::string text, const std::string& file,
                         const std::function<void(json& entry)>& take) {
  check_json_text(text, file);
  if (static_cast<std::size_t>(std::ranges::count(text, ',')) >= max_json_values) {
    throw InputError(
        fmt::format("{}: over the limit of {} values; split the file", file, max_json_values));
  }
  std::istringstream input{std::move(text)};
  EntryBuilder builder{input, file, take};
  json::sax_parse(input, &builder, json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
}

}  // namespace launchfit::detail::inline profiles
