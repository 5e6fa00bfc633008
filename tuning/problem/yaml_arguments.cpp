#include "tuning/problem/yaml_arguments.hpp"

#include <spdlog/fmt/fmt.h>

#include "tuning/problem/building.hpp"

namespace launchfit::detail::inline tuning {

namespace {

Fill read_yaml_fill(const YamlValue& value, const Problem& problem) {
  const std::uint64_t position = problem.arguments.size();
  if (!value.is_mapping()) {
    const Located text = value.text();
    if (text.text == "normal")
      return {.kind = Fill::Kind::Normal, .seed = position, .place = text.place};
    if (text.text != "random") return formula_fill(problem, text, true);
    return uniform_fill(problem, {"1", text.place}, {std::to_string(position)});
  }
  const YamlMapping source{value, {"file", "random", "seed"}};
  source.allow_one_of("file", "random");
  if (const YamlValue* const file = source.find("file")) return file_fill(problem, file->text());
  return uniform_fill(problem, source.need("random").text(),
                      source.text_or("seed", std::to_string(position)));
}

ErrorBounds read_yaml_tolerance(const YamlValue& value) {
  const YamlMapping tolerance{value, {"absolute", "relative", "total"}};
  tolerance.allow_one_of("absolute", "total");
  tolerance.allow_one_of("relative", "total");
  if (const YamlValue* const total = tolerance.find("total"))
    return {.total = constant_amount(total->text())};
  return {constant_amount(tolerance.text_or("absolute", "0")),
          constant_amount(tolerance.text_or("relative", "0"))};
}

void read_yaml_comparison(const YamlValue& compare, Argument& argument) {
  if (!compare.is_mapping()) {
    argument.is_summed = meaning_of<bool>(compare.text(), {{"elements", false}, {"sum", true}});
    return;
  }
  const YamlMapping fields{compare, {"command"}};
  const YamlValue& command = fields.need("command");
  for (const YamlValue& word : command.items()) argument.command.push_back(word.text().text);
  if (argument.command.empty() ||
      (!command.is_list() && argument.command.front().find(' ') != std::string::npos))
    command.name().refuse("is run with no shell; list its words, as in [python3, check.py]");
}

void read_yaml_texture(const YamlValue& value, const Problem& problem, Argument& argument) {
  using Address = TextureSettings::Address;
  const YamlMapping fields{value, {"extents", "address", "filter", "normalized"}};
  const TextureSettings& texture = argument.texture.emplace(TextureSettings{
      read_yaml_extent(fields.find("extents"), problem),
      meaning_of<Address>(fields.text_or("address", "clamp"), {{"clamp", Address::Clamp},
                                                               {"border", Address::Border},
                                                               {"wrap", Address::Wrap},
                                                               {"mirror", Address::Mirror}}),
      meaning_of<bool>(fields.text_or("filter", "point"), {{"point", false}, {"linear", true}}),
      read_yaml_flag(fields, "normalized")});
  const auto require = [&](bool is_right, const char* rule) {
    if (!is_right) value.name().refuse(rule);
  };
  require(argument.memory == Argument::Memory::Array && argument.access == Argument::Access::Read,
          "a texture is only read, and is passed; remove its access and memory");
  require(!texture.extents.empty() || value.members().empty(),
          "needs extents for these settings; add them");
  require(texture.has_normalized_coordinates || texture.address == Address::Clamp ||
              texture.address == Address::Border,
          "CUDA wraps and mirrors only normalized coordinates; add \"normalized: true\"");
  require(!texture.interpolates || argument.type.kind == ElementType::Kind::Real,
          "only real values can be filtered; use \"filter: point\"");
  if (argument.count || texture.extents.empty()) return;
  Located product{"1", value.name().place};
  for (const Expression& extent : texture.extents)
    product.text += " * (" + extent.source().text + ")";
  argument.count.emplace(product, problem.names());
}

void read_yaml_array(const YamlMapping& fields, const Problem& problem, Argument& argument,
                     bool has_capture) {
  using Memory = Argument::Memory;
  using Access = Argument::Access;
  const Located memory = fields.text_or("memory", "global");
  argument.memory = meaning_of<Memory>(
      memory,
      {{"global", Memory::Array}, {"constant", Memory::Constant}, {"device", Memory::Constant}});
  const Located access = fields.text_or("access", "read");
  std::tie(argument.access, argument.is_checked) =
      meaning_of<std::pair<Access, bool>>(access, {{"read", {Access::Read, false}},
                                                   {"write", {Access::Write, true}},
                                                   {"read_write", {Access::ReadWrite, true}},
                                                   {"scratch", {Access::ReadWrite, false}}});
  if (folded(memory.text) == "constant" && argument.access != Access::Read)
    access.refuse("constant memory can only be read; remove this, or use \"memory: device\"");
  if (const YamlValue* const size = fields.find("size"))
    argument.count.emplace(size->text(), problem.names());
  const bool is_input = argument.access == Access::Read ||
                        (argument.access == Access::ReadWrite && argument.is_checked);
  if (const YamlValue* const fill = fields.find("fill")) {
    argument.fill = read_yaml_fill(*fill, problem);
  } else if (has_capture) {
    argument.fill = {.kind = Fill::Kind::Captured, .place = argument.place};
  } else if (is_input) {
    throw InputError(argument.place +
                     R"(: "fill" is missing or empty; add it, or "access: write" for an output)");
  }

  for (const char* const key : {"reference", "tolerance", "compare"}) {
    if (const YamlValue* const value = fields.find(key); value != nullptr && !argument.is_checked)
      value->name().refuse("is for an output; give the argument the access write or read_write");
  }
  if (const YamlValue* const reference = fields.find("reference"))
    argument.reference = read_yaml_fill(*reference, problem);
  if (const YamlValue* const tolerance = fields.find("tolerance"))
    argument.bounds = read_yaml_tolerance(*tolerance);
  if (const YamlValue* const compare = fields.find("compare"))
    read_yaml_comparison(*compare, argument);
  if (!argument.command.empty()) fields.allow_one_of("compare", "tolerance");
  if (const YamlValue* const texture = fields.find("texture"))
    read_yaml_texture(*texture, problem, argument);
}

/// Reads arguments and their fields. A field may point at an argument that comes later.
class ArgumentReader {
 public:
  ArgumentReader(Problem& problem, bool has_capture)
      : problem_(problem), has_capture_(has_capture) {}

  /// `owner` is the name of the struct that it is a field of, if any.
  void read(const YamlValue& value, const std::string& owner) {
    const std::vector<std::string> array_keys{"size",      "fill",      "access",  "memory",
                                              "reference", "tolerance", "compare", "texture"};
    std::vector<std::string> keys{"fields", "type", "bytes", "value"};
    keys.insert(keys.end(), array_keys.begin(), array_keys.end());
    const YamlMapping fields{value, keys};
    Argument argument{owner.empty() ? value.name().text : owner + "." + value.name().text,
                      value.name().place};
    argument.is_field = !owner.empty();
    if (const YamlValue* const members = fields.find("fields")) {
      for (const std::string& key : std::span{keys}.subspan(1)) fields.allow_one_of("fields", key);
      read_struct(*members, std::move(argument));
      return;
    }
    set_type(argument, fields.need("type").text(), problem_);
    if (argument.is_custom) {
      argument.lanes = static_cast<std::size_t>(
          constant_integer(fields.need("bytes").text(), 1, max_type_bytes));
    } else {
      fields.allow_one_of("type", "bytes");
    }
    if (const YamlValue* const scalar = fields.find("value")) {
      for (const std::string& key : array_keys) fields.allow_one_of("value", key);
      if (argument.is_custom && scalar->is_mapping()) refuse_fields_in(*scalar);
      argument.fill = read_yaml_fill(*scalar, problem_);
    } else if (has_capture_ && std::ranges::none_of(array_keys, [&](const std::string& key) {
                 return fields.find(key) != nullptr;
               })) {
      argument.fill = {.kind = Fill::Kind::Captured, .place = argument.place};
    } else {
      read_yaml_array(fields, problem_, argument, has_capture_);
    }
    if (argument.is_field && !argument.is_passed())
      fields.need("memory").name().refuse("a field cannot be a variable; remove this");
    add_argument(problem_, std::move(argument));
  }

  void resolve_pointers() {
    for (const auto& [owner, field, target] : pointers_) {
      const std::size_t position = argument_named(problem_, target);
      if (problem_.arguments[position].memory != Argument::Memory::Array)
        target.refuse(in_quotes(target.text) + " is not an array; name one that is");
      problem_.arguments[owner].members[field] = position;
    }
  }

 private:
  struct Pointer {
    std::size_t owner;
    std::size_t field;
    Located target;
  };

  static void refuse_fields_in(const YamlValue& value) {
    for (const YamlValue& member : value.members()) {
      const std::string& key = member.name().text;
      if (key != "file" && key != "random" && key != "seed")
        value.name().refuse(
            "to describe a struct, list its \"fields\" in place of type, bytes and value, as in "
            "{fields: {data: {points_at: input}, n: {type: int, value: 8}}}");
    }
  }

  void read_struct(const YamlValue& members, Argument argument) {
    // YAML's anchors can nest without end.
    constexpr std::ptrdiff_t most_levels = 16;
    if (std::ranges::count(argument.name, '.') > most_levels)
      members.name().refuse(fmt::format("is nested over {} deep; flatten it", most_levels));
    argument.memory = Argument::Memory::Struct;
    std::vector<Pointer> own;
    for (const YamlValue& member : members.members()) {
      const std::vector<YamlValue> keys = member.members();
      if (std::ranges::any_of(
              keys, [](const YamlValue& key) { return key.name().text == "points_at"; })) {
        own.push_back({0, argument.members.size(),
                       YamlMapping{member, {"points_at"}}.need("points_at").text()});
      } else {
        read(member, argument.name);
      }
      argument.members.push_back(problem_.arguments.size() - 1);
    }
    if (argument.members.empty()) members.name().refuse("is empty; add a field");
    for (const Pointer& pointer : own)
      pointers_.push_back({problem_.arguments.size(), pointer.field, pointer.target});
    add_argument(problem_, std::move(argument));
  }

  Problem& problem_;
  bool has_capture_;
  std::vector<Pointer> pointers_;
};

}  // namespace

std::vector<Expression> read_yaml_extent(const YamlValue* extent, const Problem& problem) {
  if (extent == nullptr) return {};
  const std::vector<Located> texts = extent->expressions();
  if (texts.empty() || texts.size() > 3)
    extent->name().refuse("needs from one to three items: x, y and z");
  std::vector<Expression> axes;
  axes.reserve(texts.size());
  for (const Located& text : texts) axes.emplace_back(text, problem.names());
  return axes;
}

bool read_yaml_flag(const YamlMapping& mapping, std::string_view key) {
  return meaning_of<bool>(mapping.text_or(key, "false"),
                          {{"true", true}, {"false", false}, {"yes", true}, {"no", false}});
}

void read_yaml_arguments(const YamlValue& arguments, Problem& problem, bool has_capture) {
  ArgumentReader reader{problem, has_capture};
  for (const YamlValue& argument : arguments.members()) reader.read(argument, "");
  reader.resolve_pointers();
}

std::size_t argument_named(const Problem& problem, const Located& name) {
  std::vector<std::string> names;
  for (const Argument& argument : problem.arguments) {
    if (argument.name == name.text) return names.size();
    names.push_back(argument.name);
  }
  name.refuse(fmt::format(
      "no argument is named {}; {}", in_quotes(name.text),
      names.empty() ? "add it to the arguments"
                    : fmt::format("did you mean {}?", nearest_match(name.text, names).word)));
}

}  // namespace launchfit::detail::inline tuning
