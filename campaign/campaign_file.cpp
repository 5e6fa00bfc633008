#include "campaign/campaign_file.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/files.hpp"
#include "tuning/problem/building.hpp"
#include "tuning/problem/yaml_mapping.hpp"

namespace launchfit::detail::inline campaign {
namespace {

namespace fs = std::filesystem;

/// Compiling is most of the work, and Slurm's own default is one core.
constexpr const char* usual_cpus = "8";

Located one_line(const YamlValue& value) {
  Located line = value.text();
  line.text = trimmed(line.text);
  const auto is_control = [](char letter) { return letter >= 0 && letter < ' '; };
  if (line.text.empty() || std::ranges::any_of(line.text, is_control))
    line.refuse("is empty or has a control character; give one line of text");
  return line;
}

fs::path path_from(const fs::path& file, const std::string& text) {
  const char* const home = std::getenv("HOME");
  const bool is_at_home = text.starts_with("~/") && home != nullptr;
  return fs::weakly_canonical(is_at_home ? fs::path{home + text.substr(1)}
                                         : fs::absolute(file).parent_path() / text);
}

bool flag_in(const Located& word) {
  return meaning_of<bool>(word, {{"true", true}, {"false", false}, {"yes", true}, {"no", false}});
}

double seconds_in(const Located& text, bool may_be_zero) {
  const double seconds = constant_amount(text);
  if ((seconds == 0 && !may_be_zero) || seconds >= 1e9)
    text.refuse(fmt::format("is {}; give a number of seconds above 0", seconds));
  return seconds;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

SizeItem size_item(const YamlValue& value, const std::vector<Located>& texts) {
  SizeItem item{SizeItem::Kind::OneShape, value.name().place};
  for (const Located& text : texts) item.values.push_back({{}, {text}});
  return item;
}

SizeItem scalar_size_item(const YamlValue& value, const Located& text) {
  std::vector<Located> extents;
  for (const std::string& piece : split(folded(text.text), 'x'))
    extents.push_back({piece, text.place});
  const auto is_extent = [](const Located& piece) { return is_digits(piece.text); };
  if (extents.size() > 1 && std::ranges::all_of(extents, is_extent))
    return size_item(value, extents);
  return {SizeItem::Kind::ForAllExtents, text.place, {{{}, {text}}}};
}

std::vector<SizeItem> read_sizes(const YamlValue& sizes) {
  const std::vector<YamlValue> values = sizes.items();
  if (values.empty()) sizes.name().refuse("is empty; give a size, or leave the key out");
  std::vector<SizeItem> items;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const YamlValue& value = values[i];
    if (value.is_list()) {
      if (value.items().empty()) value.name().refuse("has an empty shape; remove it");
      items.push_back(size_item(value, value.expressions()));
    } else if (value.is_mapping()) {
      SizeItem& item = items.emplace_back(SizeItem{SizeItem::Kind::ByName, value.name().place});
      for (const YamlValue& axis : value.members())
        item.values.push_back({axis.name(), axis.expressions()});
    } else {
      // In brackets, YAML cuts `range(4, 9)` at its comma.
      Located text = value.text();
      while (std::ranges::count(text.text, '(') > std::ranges::count(text.text, ')') &&
             i + 1 < values.size())
        text.text += ", " + values[++i].text().text;
      items.push_back(scalar_size_item(value, text));
    }
  }
  return items;
}

/// Slurm takes `1:30` for a minute and a half, which nobody means.
std::string time_limit(const Located& time) {
  const std::size_t dash = time.text.find('-');
  const std::string clock = time.text.substr(dash == std::string::npos ? 0 : dash + 1);
  const std::vector<std::string> fields = split(clock, ':');
  const bool is_clock = std::ranges::all_of(fields, is_digits) && fields.size() <= 3 &&
                        std::ssize(fields) == std::ranges::count(clock, ':') + 1;
  if (!is_clock ||
      (dash == std::string::npos ? fields.size() == 2 : !is_digits(time.text.substr(0, dash)))) {
    time.refuse(fmt::format("is {}; give minutes, H:MM:SS or D-H:MM:SS", in_quotes(time.text)));
  }
  return time.text;
}

void add_site_option(Site& site, const Located& option) {
  const std::string name = option.text.substr(0, option.text.find('='));
  if (!name.starts_with("--") || name.size() == 2 || name.find(' ') != std::string::npos)
    option.refuse(in_quotes(option.text) + " is not of the form --name=value; rewrite it");
  // With any of these, the campaign would lose track of its jobs. Slurm takes abbreviations.
  for (const std::string_view own : {"--array", "--chdir", "--clusters", "--error", "--job-name",
                                     "--output", "--quiet", "--test-only", "--wait", "--wrap"}) {
    if (own.starts_with(name))
      option.refuse(fmt::format("{} cannot be used in a campaign; remove it", own));
  }
  site.options.push_back(option.text);
}

/// The site's own options come last, so that they override the others.
void read_sbatch_options(const YamlMapping& keys, bool is_rehearsal, Site& site) {
  const Located cpus = keys.text_or("cpus", is_rehearsal ? "1" : usual_cpus);
  site.options.push_back(fmt::format("--cpus-per-task={}", constant_integer(cpus, 1, 1024)));
  std::string gpus = is_rehearsal ? "0" : "1";
  if (const YamlValue* const value = keys.find("gpus")) gpus = one_line(*value).text;
  if (gpus != "0") site.options.push_back("--gres=gpu:" + gpus);
  for (const auto& [key, option] : {std::pair{"account", "account"},
                                    {"partition", "partition"},
                                    {"qos", "qos"},
                                    {"memory", "mem"}}) {
    if (const YamlValue* const value = keys.find(key))
      site.options.push_back(fmt::format("--{}={}", option, one_line(*value).text));
  }
  if (const YamlValue* const time = keys.find("time"))
    site.options.push_back("--time=" + time_limit(one_line(*time)));
  if (const YamlValue* const options = keys.find("options")) {
    for (const YamlValue& option : options->items()) add_site_option(site, one_line(option));
  }
}

Site read_site(const YamlValue* settings, const CampaignFile& campaign) {
  const YamlValue none{YAML::Node{YAML::NodeType::Map}, campaign.file, "slurm", {}};
  const YamlMapping keys{settings == nullptr ? none : *settings,
                         {"account", "partition", "qos", "gpus", "cpus", "memory", "time", "setup",
                          "options", "array_size", "most_queued"}};
  Site site{.is_given = settings != nullptr};
  read_sbatch_options(keys, campaign.work.is_rehearsal(), site);
  if (const YamlValue* const lines = keys.find("setup")) {
    for (const YamlValue& line : lines->items()) site.setup.push_back(line.text().text);
  }
  for (const auto& [key, limit] :
       {std::pair{"array_size", &site.array_size}, {"most_queued", &site.most_queued}}) {
    if (const YamlValue* const value = keys.find(key))
      *limit = static_cast<std::size_t>(constant_integer(value->text(), 1, INT32_MAX));
  }
  return site;
}

void read_gpu(const Located& gpu, CampaignFile& campaign) {
  const std::string word = folded(gpu.text);
  campaign.work.gpu = gpu.text;
  if (word.ends_with(".json")) {
    campaign.device = model::Device::read(path_from(campaign.file, gpu.text));
  } else if (word == "v100" || word == "a100" || word == "h100") {
    campaign.device = model::Device::bundled(word);
  } else {
    return;
  }
  campaign.work.gpu = campaign.device.name();
}

void read_work(const YamlMapping& root, CampaignFile& campaign) {
  Work& work = campaign.work;
  root.allow_one_of("family", "problem");
  if (const YamlValue* const family = root.find("family")) {
    work.family = meaning_of<std::string>(family->text(), {{"smm", "smm"},
                                                           {"helmholtz", "helmholtz"},
                                                           {"helmholtz_fp32", "helmholtz_fp32"},
                                                           {"transpose", "transpose"}});
    root.allow_one_of("family", "check");
  } else if (const YamlValue* const problem = root.find("problem")) {
    work.problem = path_from(campaign.file, one_line(*problem).text);
  } else {
    throw InputError(campaign.file.string() +
                     R"(: names nothing to tune; add "problem: FILE", or "family: smm")");
  }
  if (const YamlValue* const gpu = root.find("gpu")) read_gpu(one_line(*gpu), campaign);
  if (const YamlValue* const budget = root.find("budget")) work.budget = read_yaml_budget(*budget);
  if (const YamlValue* const search = root.find("search"))
    work.search = search_named(search->text());
  work.seed = static_cast<int>(constant_integer(root.text_or("seed", "0"), 0, INT32_MAX));
  work.checks_outputs = flag_in(root.text_or("check", "true"));
  work.flushes_l2 = flag_in(root.text_or("cold", "false"));
  for (const auto& [key, seconds] : {std::pair{"deadline", &work.deadline_s},
                                     {"compile_deadline", &work.compile_deadline_s},
                                     {"replay_seconds", &work.replay_seconds}}) {
    if (const YamlValue* const value = root.find(key))
      *seconds = seconds_in(value->text(), seconds == &work.replay_seconds);
  }
  if (const YamlValue* const replay = root.find("replay"))
    work.replay = path_from(campaign.file, one_line(*replay).text);
}

}  // namespace

CampaignFile read_campaign_file(const fs::path& file) {
  const YamlMapping root{
      {only_document(read_file(file, max_problem_mebibytes), file), file, "", {}},
      {"problem", "family", "sizes", "gpu", "budget", "search", "seed", "check", "cold", "deadline",
       "compile_deadline", "candidates_per_task", "retune", "profile", "folder", "replay",
       "replay_seconds", "slurm"}};
  CampaignFile campaign{file};
  read_work(root, campaign);
  if (const YamlValue* const sizes = root.find("sizes")) campaign.sizes = read_sizes(*sizes);
  if (const YamlValue* const most = root.find("candidates_per_task"))
    campaign.candidates_per_task = constant_integer(most->text(), 1, 1'000'000);
  campaign.retunes = flag_in(root.text_or("retune", "false"));
  campaign.site = read_site(root.find("slurm"), campaign);

  const auto path_or = [&](const char* key, const std::string& otherwise) {
    const YamlValue* const value = root.find(key);
    return path_from(file, value == nullptr ? otherwise : one_line(*value).text);
  };
  campaign.folder = path_or("folder", file.stem().string() + ".campaign");
  campaign.profile = path_or("profile", "profiles");
  if (campaign.profile.lexically_relative(campaign.folder) == ".")
    root.text_or("profile", "").refuse("the profile is the campaign's folder; give each its own");
  if (campaign.work.is_rehearsal()) {
    campaign.folder /= "rehearsal";
    campaign.profile = campaign.folder / "profiles";
  }
  return campaign;
}

CampaignFolder folder_of(const fs::path& file_or_folder) {
  return CampaignFolder{fs::is_directory(file_or_folder)
                            ? file_or_folder
                            : read_campaign_file(file_or_folder).folder};
}

}  // namespace launchfit::detail::inline campaign
