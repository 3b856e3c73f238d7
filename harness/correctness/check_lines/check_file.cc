#include "harness/correctness/check_lines/check_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "harness/artifacts/emit/stage_text.h"
#include "harness/correctness/check_lines/file_check.h"
#include "harness/results/excerpts.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/command_line.h"
#include "support/limits.h"
#include "support/settings.h"
#include "support/text.h"
#include "support/text_lines.h"

namespace kw {
namespace {

struct EmitFlags {
  std::string stage = "source";
  TargetOptions options;
  Params params;
};

void set_flag(const std::string& name, const std::string& value, EmitFlags& flags) {
  KernelOptions& codegen = flags.options.codegen;
  if (name == "--stage") {
    check_stage_name(flags.stage = value);
  } else if (name == "--target") {
    find_target(flags.options.target = value);
  } else if (name == "--schedule") {
    codegen.schedule = joined_lists(codegen.schedule, value);
  } else if (name == "--set") {
    for (const auto& param : parse_settings(value)) flags.params.emplace_back(param);
  } else if (name == "--math" && (value == "strict" || value == "fast")) {
    codegen.math = value == "fast" ? MathMode::fast : MathMode::strict;
  } else {
    throw InputError(fmt::format(
        "EMIT takes --stage, --target, --schedule, --set and --math strict|fast, not '{} {}'", name,
        value));
  }
}

EmitFlags read_flags(const std::string& text, EmitFlags flags) {
  std::istringstream stream(text);
  const std::vector<std::string> words(std::istream_iterator<std::string>{stream}, {});
  const auto [given, operands] = split_command_line(words, [](const std::string&) { return true; });
  for (const Flag& flag : given) set_flag("--" + flag.name, flag.value.value_or(""), flags);
  for (const std::string& word : operands) set_flag(word, "", flags);
  return flags;
}

std::string joined(const std::vector<std::string_view>& lines) {
  std::string text;
  for (const std::string_view line : lines) text.append(line) += '\n';
  return text;
}

/// The file with nothing but the block's CHECK lines, so that FileCheck's line numbers are right.
SourceFile only_checks(const SourceFile& file, const CheckBlock& block) {
  const std::vector<std::string_view> all = lines_of(file.text);
  std::vector<std::string_view> lines(all.size());
  for (const SourceLocation& check : block.checks) {
    std::string_view& line = lines[check.line - 1] = all[check.line - 1];
    for (int column = 1; column < check.column || !starts_code_point(line[0]);
         line.remove_prefix(1)) {
      column += starts_code_point(line[0]) ? 1 : 0;
    }
  }
  return {file.path, joined(lines)};
}

/// `error` is what was thrown, or nothing. It must be at the expected line if `is_placed`.
void judge_error(const ExpectedError& expected, const std::string& error, bool is_placed,
                 StageResult& result) {
  const std::string place = fmt::format("{}:{}:", expected.comment.file->path, expected.line);
  const std::string wanted = fmt::format("{} expected an error with '{}'", place, expected.text);
  if (error.empty()) return result.fail("no_error", wanted + ", but there is none");
  // Only the message counts: the lines after it quote the comment itself.
  std::string_view message = first_line(error);
  const bool is_there = !is_placed || message.starts_with(place);
  if (const std::size_t start = message.find(": error: "); start != message.npos) {
    message.remove_prefix(start + std::string_view(": error: ").size());
  }
  if (!is_there || message.find(expected.text) == message.npos) {
    result.fail("other_error", fmt::format("{}, but got:\n{}", wanted, error));
  }
}

template <class Action>
std::string error_of(Action action) {
  try {
    action();
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

}  // namespace

CheckFile::CheckFile(const std::string& path, Params params)
    : file_(std::make_shared<const SourceFile>(
          SourceFile{path, clean_text(read_file_up_to(path, kMaxSourceBytes))})),
      params_(std::move(params)),
      units_(read_units(file_)) {
  const bool all_bad = !units_.empty() && std::ranges::none_of(units_, [](const Unit& unit) {
    return unit.errors.empty();
  });
  const std::vector<Kernel> kernels =
      all_bad ? std::vector<Kernel>() : parse_with(nullptr, params_);
  for (const Unit& unit : units_) {
    FileEntry& entry = entries_.emplace_back(
        FileEntry{.name = unit.name, .has_checks = !unit.blocks.empty() || !unit.errors.empty()});
    if (!unit.errors.empty()) continue;
    const auto kernel = std::ranges::find(kernels, unit.name, &Kernel::name);
    if (kernel == kernels.end()) {
      fail_at({file_, unit.lines[0], 1}, "a kernel that expects an error has this name too");
    }
    entry.kernel = *kernel;
  }
}

std::vector<Kernel> CheckFile::parse_with(const Unit* kept, const Params& params) const {
  std::vector<std::string_view> lines = lines_of(file_->text);
  for (const Unit& unit : units_) {
    if (unit.errors.empty() || &unit == kept) continue;
    for (const int line : unit.lines) lines[line - 1] = {};
  }
  const auto text = std::make_shared<const SourceFile>(SourceFile{file_->path, joined(lines)});
  std::vector<Kernel> kernels;
  for (Graph& graph : parse(text, builtin_ops(), {params})) {
    kernels.emplace_back(std::make_shared<const Graph>(std::move(graph)));
  }
  return kernels;
}

StageResult CheckFile::check(const std::string& name, const TargetOptions& options) const {
  const auto unit = std::ranges::find(units_, name, &Unit::name);
  if (unit == units_.end()) {
    throw InputError(fmt::format("'{}' has no kernel '{}'", file_->path, name));
  }
  if (unit->blocks.empty() && unit->errors.empty()) {
    throw InputError(fmt::format("'{}' has no CHECK line and expects no error", name));
  }
  StageResult result = begin_result(name, "check", RanOn::none);
  for (const ExpectedError& expected : unit->errors) {
    judge_error(expected, error_of([&] { parse_with(&*unit, params_); }), true, result);
  }
  for (const CheckBlock& block : unit->blocks) {
    try {
      check_block(*unit, block, options, result);
    } catch (const UnavailableError& error) {
      result.findings.push_back({"unavailable", error.what()});
      if (result.passed()) result.status = Status::skipped;
    }
  }
  JsonList excerpts = named_excerpts(result, {file_.get(), 1});
  if (!excerpts.empty()) result.details["excerpts"] = std::move(excerpts);
  return result;
}

void CheckFile::check_block(const Unit& unit, const CheckBlock& block, const TargetOptions& options,
                            StageResult& result) const {
  const EmitFlags flags = located_at(block.location, [&] {
    return read_flags(block.flags, {.options = options, .params = params_});
  });
  std::string text;
  const std::string error = error_of([&] {
    Kernel kernel = *entries_[&unit - units_.data()].kernel;
    if (flags.params != params_) {
      const std::vector<Kernel> kernels = parse_with(nullptr, flags.params);
      kernel = *std::ranges::find(kernels, unit.name, &Kernel::name);
    }
    text = emit_stage(kernel, flags.stage, flags.options);
  });
  if (!block.errors.empty()) return judge_error(block.errors[0], error, false, result);
  if (!error.empty()) fail_at(block.location, error);
  const std::string input =
      fmt::format("<{} of {} for {}>", flags.stage, unit.name, flags.options.target);
  std::string messages = file_check(only_checks(*file_, block), {input, text});
  if (!messages.empty()) result.fail("no_match", std::move(messages));
}

}  // namespace kw
