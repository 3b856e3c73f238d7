#include "harness/results/page/entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/results/report.h"
#include "harness/results/shard/result_files.h"
#include "kernwright/error.h"
#include "support/text.h"

namespace kw::page {
namespace {

/// A result need not have run on its file's device: it may have been moved to the emulator, be for
/// another target, or be about another GPU of the node.
std::string device_text(const Entry& entry, const Json& device) {
  const auto text = [&](std::string_view key) { return text_or_empty(device, key); };
  if (text("kind") == "reference") return "the CPU reference";
  if (entry.ran_on == RanOn::gpu && !entry.text("model").empty()) return entry.text("model");
  std::string target = text_or_empty(object_or_empty(entry.keys, "drawn"), "model");
  if (target.empty()) target = entry.text("target");
  if (target.empty()) target = text("target");
  std::string name = text("name").empty() ? text("kind") : text("name");
  if (is_one_of(text("kind"), {"none", "emulator"})) name = "none";
  if (entry.ran_on == RanOn::emulator) name = "emulator";
  return target.empty() ? name : fmt::format("{} ({})", name, target);
}

RanOn read_ran_on(const Json& record, const std::string& path) {
  for (const RanOn place : {RanOn::gpu, RanOn::emulator, RanOn::none}) {
    if (text_or_empty(record, "ran_on") == to_string(place)) return place;
  }
  throw InputError(
      fmt::format("cannot read '{}' as results: `ran_on` of '{}' is not gpu, emulator or none",
                  path, text_or_empty(record, "kernel")));
}

Entry read_entry(Json record, const Json& device, const std::string& path) {
  Entry entry;
  entry.kernel = text_or_empty(record, "kernel");
  entry.stage = text_or_empty(record, "stage");
  entry.status = parse_status(text_or_empty(record, "status"));
  entry.ran_on = read_ran_on(record, path);
  for (const Json& finding : list_or_empty(record, "findings")) {
    entry.findings.push_back({text_or_empty(finding, "kind"), text_or_empty(finding, "message")});
  }
  for (const Json& note : list_or_empty(record, "notes")) {
    entry.notes.push_back(text_or_empty(note, "message"));
  }
  for (const char* key : {"kernel", "stage", "status", "ran_on", "findings", "notes"})
    record.erase(key);
  entry.keys = std::move(record);
  const Json& own_device = object_or_empty(entry.keys, "device");
  entry.device = device_text(entry, own_device.empty() ? device : own_device);
  entry.path = entry.run = path;
  return entry;
}

/// What a lost shard held has not passed.
void add_lost_shards(std::span<const ShardInFile> shards, std::vector<Entry>& entries) {
  try {
    check_every_shard_once(shards);
  } catch (const InputError& error) {
    Entry& entry = entries.emplace_back();
    entry.kernel = "shards";
    entry.stage = "report";
    entry.status = Status::inconclusive;
    entry.findings = {{"incomplete", error.what()}};
  }
}

}  // namespace

std::string Entry::variant() const {
  std::string words = text("state");
  const auto add = [&](std::string_view key, std::string_view before) {
    if (text(key).empty()) return;
    const std::string_view noun = number(key) && key != "target" ? "GPU " : "";
    words += fmt::format("{}{}{}{}", words.empty() ? "" : " ", before, noun, text(key));
  };
  add("target", "");
  add("gpu", "");
  add("peer", "to ");
  return words;
}

std::string Entry::title() const {
  return variant().empty() ? kernel : fmt::format("{} [{}]", kernel, variant());
}

std::vector<Entry> read_entries(std::span<const std::string> paths) {
  std::vector<Entry> entries;
  std::vector<ShardInFile> shards;
  for (const std::string& path : paths) {
    if (std::ranges::count(paths, path) > 1) throw InputError("'" + path + "' is named twice");
    RecordedResults file = read_results(path);
    if (file.shard) shards.push_back({*file.shard, path});
    for (Json& record : file.results) {
      Entry& entry = entries.emplace_back(read_entry(std::move(record), file.device, path));
      if (!file.shard) continue;
      const auto job = [](const ShardInFile& other) { return other.shard.job; };
      entry.run = std::ranges::find(shards, file.shard->job, job)->path;
    }
  }
  add_lost_shards(shards, entries);
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i].index = i;
  return entries;
}

std::vector<Entry> entries_of(const Json& report, const std::string& name) {
  std::vector<Entry> entries;
  for (const Json& record : list_or_empty(report, "results")) {
    entries.push_back(read_entry(record, object_or_empty(report, "device"), name));
    entries.back().index = entries.size() - 1;
  }
  return entries;
}

Entries pointers_to(std::span<const Entry> entries) {
  Entries pointers;
  pointers.reserve(entries.size());
  for (const Entry& entry : entries) pointers.push_back(&entry);
  return pointers;
}

Entries only(const Entries& entries, const std::function<bool(const Entry&)>& holds) {
  Entries kept = entries;
  std::erase_if(kept, [&](const Entry* entry) { return !holds(*entry); });
  return kept;
}

std::vector<Entries> grouped(const Entries& entries,
                             const std::function<std::string(const Entry&)>& key) {
  std::vector<Entries> groups;
  std::map<std::string, std::size_t> positions;
  for (const Entry* entry : entries) {
    const auto [found, is_new] = positions.emplace(key(*entry), groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(entry);
  }
  return groups;
}

}  // namespace kw::page
