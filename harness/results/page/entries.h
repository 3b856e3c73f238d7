#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/json.h"
#include "kernwright/result.h"

namespace kw::page {

/// One result of one file. Its own keys may be absent or of any type, since a later Kernwright or
/// another program may have written it.
struct Entry : Result {
  /// All but those of Result.
  Json keys;
  /// Of the result file.
  std::string path;
  /// The path, but the same for all shards of a job.
  std::string run;
  /// In words.
  std::string device;
  /// Its place among all, for links.
  std::size_t index = 0;

  std::string text(std::string_view key) const { return text_or_empty(keys, key); }
  std::optional<double> number(std::string_view key) const { return find_number(keys, key); }
  /// What tells it from the kernel's other results: the state of a sweep, a target, a GPU.
  std::string variant() const;
  /// The kernel and the variant.
  std::string title() const;
};

using Entries = std::vector<const Entry*>;

/// Throws InputError for a file that holds no report. Missing shards become one more result, which
/// is skipped.
std::vector<Entry> read_entries(std::span<const std::string> paths);

/// Those of a report that is in no file, which then goes by `name`.
std::vector<Entry> entries_of(const Json& report, const std::string& name);

Entries pointers_to(std::span<const Entry> entries);

Entries only(const Entries& entries, const std::function<bool(const Entry&)>& holds);
/// Those with the same key, in the order of their first.
std::vector<Entries> grouped(const Entries& entries,
                             const std::function<std::string(const Entry&)>& key);

}  // namespace kw::page
