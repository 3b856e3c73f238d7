#include "harness/hardware/health/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "harness/results/json.h"
#include "kernwright/error.h"
#include "support/embedded_file.h"
#include "support/json_nesting.h"
#include "support/suggest.h"
#include "support/text.h"
#include "support/text_lines.h"

namespace kw {

std::span<const EmbeddedFile> health_limit_files();

namespace health {
namespace {

constexpr std::string_view kFormat = "kernwright-limits";
constexpr std::int64_t kVersion = 1;

/// An object whose mistakes are reported with its place in the file.
class Object {
 public:
  Object(const Json& json, std::string place) : json_(json), place_(std::move(place)) {
    if (!json.is_object()) fail("a JSON object is needed");
  }

  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", place_, message));
  }

  /// A misspelt limit must not pass for an absent one.
  void allow_only(const std::vector<std::string_view>& keys) const {
    for (const auto& item : json_.items()) {
      if (std::ranges::count(keys, item.key()) != 0) continue;
      fail(fmt::format("unknown key '{}' (known: {}){}", item.key(), join_names(keys),
                       did_you_mean(item.key(), keys)));
    }
  }

  bool has(const std::string& key) const { return json_.contains(key); }

  const Json& get(const std::string& key, bool (Json::*is_right)() const noexcept,
                  std::string_view wanted) const {
    if (!has(key) || !(json_[key].*is_right)()) fail(fmt::format("'{}' must be {}", key, wanted));
    return json_[key];
  }

  std::string text(const std::string& key) const { return get(key, &Json::is_string, "a string"); }

  std::int64_t count(const std::string& key, std::int64_t least, std::int64_t most) const {
    const std::string wanted = fmt::format("a whole number from {} to {}", least, most);
    const std::int64_t value = get(key, &Json::is_number_integer, wanted);
    if (value < least || value > most) fail(fmt::format("'{}' must be {}", key, wanted));
    return value;
  }

  Object child(const std::string& key) const { return {json_[key], place_ + "." + key}; }

 private:
  const Json& json_;
  std::string place_;
};

MemorySetup read_setup(const Object& object) {
  constexpr int kWidestWarp = 64;
  MemorySetup setup;
  if (object.has("block") || object.has("unroll")) {
    setup.block = static_cast<int>(object.count("block", kWidestWarp, 1024));
    setup.unroll = static_cast<int>(object.count("unroll", 1, 16));
    if (setup.block % kWidestWarp != 0) object.fail("'block' must be a multiple of 64");
  }
  if (object.has("non_temporal")) {
    const auto* const mode = std::ranges::find(kNonTemporalNames, object.text("non_temporal"));
    if (mode == kNonTemporalNames.end()) {
      object.fail("'non_temporal' must be one of " + join_names(kNonTemporalNames));
    }
    setup.non_temporal = static_cast<NonTemporal>(mode - kNonTemporalNames.begin());
  }
  // A pattern numbers its words in 32 bits.
  if (object.has("buffer_bytes")) {
    setup.buffer_bytes = object.count("buffer_bytes", 1 << 10, std::int64_t{1} << 34);
  }
  return setup;
}

Figure read_figure(const Object& object, Check check) {
  std::vector<std::string_view> keys{"gb_per_s"};
  if (tests_memory(check)) {
    keys.insert(keys.end(), {"block", "unroll", "non_temporal", "buffer_bytes"});
  }
  object.allow_only(keys);
  const double gb_per_s = object.get("gb_per_s", &Json::is_number, "a number above 0");
  if (gb_per_s <= 0) object.fail("'gb_per_s' must be a number above 0");
  return {gb_per_s, read_setup(object)};
}

ModelLimits read_model(const Object& object, const std::string& file) {
  std::vector<std::string_view> keys{"target", "sm_count", "name", "source", "bare_metal"};
  keys.insert(keys.end(), kCheckNames.begin(), kCheckNames.end());
  object.allow_only(keys);
  ModelLimits model{.target = object.text("target"),
                    .sm_count = static_cast<int>(object.count("sm_count", 1, 1 << 20)),
                    .file = file};
  if (object.has("name")) model.name = object.text("name");
  if (object.has("source")) model.source = object.text("source");
  if (object.has("bare_metal")) {
    model.bare_metal = object.get("bare_metal", &Json::is_boolean, "true or false");
  }
  for (const std::string_view name : kCheckNames) {
    const Check check = parse_check(name);
    if (!object.has(name_of(check))) continue;
    model.figures[check] = read_figure(object.child(name_of(check)), check);
  }
  return model;
}

Json parse_json(std::string_view text, const std::string& file) {
  std::vector<std::set<std::string>> open_objects;
  const auto refuse_repeats = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key &&
        !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw InputError(fmt::format("{}: an object has the key {} twice", file, parsed.dump()));
    }
    return true;
  };
  try {
    check_json_nesting(text);
    return Json::parse(clean_text(text), refuse_repeats);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw InputError(fmt::format("{} is not JSON: {}", file, reason.substr(reason.find(' ') + 1)));
  }
}

Json model_json(const ModelLimits& model) {
  Json record{{"target", model.target}, {"sm_count", model.sm_count}};
  if (!model.name.empty()) record["name"] = model.name;
  record.update({{"source", model.source}, {"bare_metal", model.bare_metal}});
  for (const auto& [check, figure] : model.figures) {
    Json& fields = record[name_of(check)] = {{"gb_per_s", figure.gb_per_s}};
    if (tests_memory(check)) fields.update(setup_json(figure.setup));
    for (const char* key : {"block", "unroll"}) {
      if (figure.setup.block == 0) fields.erase(key);
    }
  }
  return record;
}

}  // namespace

std::vector<ModelLimits> parse_limits(std::string_view text, const std::string& file) {
  const Json json = parse_json(text, file);
  const Object top(json, file);
  if (!top.has("format") || top.text("format") != kFormat) {
    top.fail(fmt::format("it is no file of limits, whose 'format' is \"{}\"", kFormat));
  }
  if (const std::int64_t version = top.count("version", 1, 1 << 20); version > kVersion) {
    top.fail(fmt::format("it has version {}, which needs a later Kernwright", version));
  }
  top.allow_only({"format", "version", "models"});
  std::vector<ModelLimits> models;
  for (const Json& item : top.get("models", &Json::is_array, "a list")) {
    const Object object(item, fmt::format("{}: models[{}]", file, models.size()));
    ModelLimits model = read_model(object, file);
    const Gpu its_own{.name = model.name, .target = model.target, .sm_count = model.sm_count};
    if (std::ranges::any_of(models,
                            [&](const auto& earlier) { return earlier.matches(its_own); })) {
      object.fail("an earlier entry is for the same GPUs");
    }
    models.push_back(std::move(model));
  }
  return models;
}

std::string print_limits(std::span<const ModelLimits> models) {
  JsonList records(models.size());
  std::ranges::transform(models, records.begin(), model_json);
  return json_text(
      {{"format", std::string(kFormat)}, {"version", kVersion}, {"models", std::move(records)}});
}

const FileKind kLimitsFile{"a file of limits", [](const std::string&, std::string_view head) {
                             return trimmed(head).starts_with('{') &&
                                    head.find(kFormat) != head.npos;
                           }};

const std::vector<ModelLimits>& built_in_limits() {
  static const std::vector<ModelLimits> limits = [] {
    std::vector<ModelLimits> all;
    for (const auto& [path, text] : health_limit_files()) {
      const auto models =
          parse_limits(text, fmt::format("the built-in {}", path.substr(path.rfind('/') + 1)));
      all.insert(all.end(), models.begin(), models.end());
    }
    return all;
  }();
  return limits;
}

}  // namespace health
}  // namespace kw
