#pragma once

#include <span>
#include <string_view>

#include "harness/results/stage_result.h"
#include "tools/command.h"

namespace kw::cli {

/// Writes for people, at once: to stdout, or to stderr if the JSON goes to stdout.
void say(std::string_view text);

/// Writes to stderr, after "kernwright: error: " unless the message starts with its own place.
void print_error(std::string_view message);

/// Does nothing without --json. A shard's report says which it is, and never replaces another's.
void write_json(const Json& report);
/// Writes to --json, which must have been given.
void write_json_text(std::string_view json);

/// The gravest among the results: a bug, bad input, a failure, no decision, a pass.
Exit exit_status(std::span<const StageResult> results);

/// Whether the path is "-", a pipe or a device, which every shard may write to.
bool is_stream(const std::string& path);

/// Whether the message starts as "file:line:column: error: ".
bool has_place(std::string_view message);

}  // namespace kw::cli
