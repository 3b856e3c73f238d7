#include "harness/correctness/golden/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "harness/correctness/golden/cpp_tokens.h"
#include "ir/implementation.h"
#include "runtime/compile/user_files.h"
#include "runtime/foreign/cuda_options.h"
#include "support/check.h"
#include "support/digest.h"
#include "support/text_lines.h"

namespace kw::golden {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigits = 8;
constexpr std::string_view kMark = "//kw: ";
constexpr std::string_view kFileMark = "//kw: file ";
constexpr std::string_view kInclude = "#include \"";

/// Empty for scratch, which the lines of the `implement` block declare.
std::string_view role_word(BufferRole role) {
  switch (role) {
    case BufferRole::input:
      return "input";
    case BufferRole::output:
      return "output";
    case BufferRole::zeroed:
      return "zeroed";
    case BufferRole::in_place:
      return "in_place";
    case BufferRole::scalar:
      return "scalar";
    case BufferRole::scratch:
      return "";
  }
  internal_error("unknown role");
}

std::string header_text(const Program& program, const ForeignSource& source) {
  std::string text = fmt::format("{}{}\n", kSignature, kVersion);
  for (const Buffer& buffer : program.buffers) {
    if (buffer.role == BufferRole::scratch) continue;
    text += fmt::format("{}{} {}: {}[{}]\n", kMark, role_word(buffer.role), buffer.name,
                        to_string(buffer.dtype), buffer.elements);
  }
  // The depth of generated code follows from its schedule.
  const Numerics numerics = program.foreign ? program.numerics : Numerics{program.numerics.math};
  const std::string block =
      implementation_text({.implementation = std::make_shared<const Implementation>(Implementation{
                               source, program.buffers, program.launches, numerics})});
  for (const std::string_view line : lines_of(block)) {
    if (line.starts_with("  ")) text += fmt::format("{}{}\n", kMark, line.substr(2));
  }
  return text;
}

/// The first name of ours that no earlier helper has, since each uses only those before it.
std::string_view helper_name(std::string_view helper, std::set<std::string_view>& seen) {
  std::string_view name = "helper";
  for (const CppToken& token : split_cpp(helper)) {
    const bool is_new = token.text.starts_with("kw_") && seen.insert(token.text).second;
    if (is_new && name == "helper") name = token.text;
  }
  return name;
}

/// Each paragraph between the title and the first kernel becomes a helper.
Golden generated_golden(const Program& program) {
  Golden golden{header_text(program, {})};
  std::set<std::string_view> names;
  std::string_view rest = program.source;
  for (std::size_t end = 0; (end = rest.find("\n\n")) != std::string_view::npos;) {
    const std::string_view paragraph = rest.substr(0, end + 1);
    if (paragraph.find("__global__") != std::string_view::npos) break;
    rest.remove_prefix(end + 2);
    if (paragraph.data() == program.source.data()) {
      golden.text += paragraph;
      continue;
    }
    const std::string path = fmt::format("helpers/{}.{}.inc", helper_name(paragraph, names),
                                         short_digest({paragraph}).substr(0, kDigits));
    golden.helpers[path] = paragraph;
    golden.text += fmt::format("{}{}\"\n", kInclude, path);
  }
  if (!rest.empty()) golden.text += fmt::format("\n{}", rest);
  return golden;
}

/// From the main file's folder. Include folders outside it are named by their order, since their
/// distance from it can differ between machines.
std::string portable_path(const fs::path& path, const ForeignSource& source) {
  const auto is_outside = [](const fs::path& relative) { return *relative.begin() == ".."; };
  const fs::path from_main = path.lexically_relative(fs::path(source.path).parent_path());
  for (std::size_t i = 0; is_outside(from_main) && i < source.include_folders.size(); ++i) {
    const fs::path within = path.lexically_relative(source.include_folders[i]);
    if (is_outside(within)) continue;
    return fmt::format("include{}{}", i + 1, within == "." ? "" : "/" + within.string());
  }
  return from_main;
}

Golden foreign_golden(const Program& program) {
  const ForeignSource& source = *program.foreign;
  ForeignSource portable{.macros = source.macros};
  for (const std::string& path : source.more_paths)
    portable.more_paths.push_back(portable_path(path, source));
  // A golden stands without the build, so it holds what that says.
  for (const std::string& word :
       source.build ? foreign::cuda_options(source, source.path, program.target).words
                    : source.options) {
    portable.options.push_back(word.starts_with('/') ? portable_path(word, source) : word);
  }
  for (const std::string& folder : source.include_folders) {
    portable.include_folders.push_back(portable_path(folder, source));
  }
  Golden golden{header_text(program, portable)};
  const auto add_file = [&](std::string_view path, std::string_view text) {
    golden.text +=
        fmt::format("{}{}\n{}", kFileMark, portable_path(path, source), clean_text(text));
  };
  if (source.is_compiled()) {
    add_file(source.path, !source.path.ends_with(".ptx")
                              ? fmt::format("digest({});", short_digest({program.source}))
                              : program.source);
    return golden;
  }
  for (const SourceFile& file : foreign::user_files(program)) add_file(file.path, file.text);
  return golden;
}

/// Empty unless the line includes a file that is directly in `helpers/`.
std::string_view included_helper(std::string_view line) {
  if (!line.starts_with(kInclude) || !line.ends_with(".inc\"")) return {};
  const std::string_view path = line.substr(kInclude.size(), line.size() - kInclude.size() - 1);
  return path.substr(0, path.rfind('/')) == "helpers" ? path : "";
}

}  // namespace

Golden make_golden(const Program& program) {
  return program.foreign ? foreign_golden(program) : generated_golden(program);
}

int version_of(std::string_view text) {
  int version = 0;
  if (text.starts_with(kSignature)) {
    std::from_chars(text.data() + kSignature.size(), text.data() + text.size(), version);
  }
  return std::max(version, 0);
}

std::vector<std::string> helper_paths(std::string_view text) {
  std::vector<std::string> paths;
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with(kFileMark)) break;
    if (const std::string_view path = included_helper(line); !path.empty())
      paths.emplace_back(path);
  }
  return paths;
}

bool is_helper_name(std::string_view file) {
  const std::string digest = fs::path(file).stem().extension();
  return digest.size() == 1 + kDigits &&
         digest.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

std::vector<std::string_view> header_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (const std::string_view line : lines_of(text)) {
    if (!line.starts_with(kMark) || line.starts_with(kFileMark)) break;
    if (line.starts_with(kSignature)) continue;
    const std::string_view words = line.substr(kMark.size());
    lines.push_back(words.substr(0, words.find_last_not_of(" \t") + 1));
  }
  return lines;
}

bool is_foreign(const Golden& golden) { return golden.text.find(kFileMark) != std::string::npos; }

std::vector<SourceFile> source_files(const Golden& golden) {
  std::vector<SourceFile> files;
  if (!is_foreign(golden)) files.emplace_back();
  for (const std::string_view line : lines_of(golden.text)) {
    if (line.starts_with(kFileMark)) files.push_back({std::string(line.substr(kFileMark.size()))});
    if (files.empty() || line.starts_with(kMark)) continue;
    const auto helper = golden.helpers.find(std::string(included_helper(line)));
    files.back().text.append(helper == golden.helpers.end() ? line : helper->second) += '\n';
  }
  if (files.empty()) files.emplace_back();
  return files;
}

std::string implement_block(const Golden& golden, const std::string& kernel) {
  std::string block =
      fmt::format("implement {} from {} {{\n", kernel, quote(source_files(golden)[0].path));
  for (const std::string_view line : header_lines(golden.text)) {
    for (const char* word : {"define ", "include ", "assume ", "buffer ", "fill ", "launch "}) {
      if (line.starts_with(word)) block.append(line) += '\n';
    }
  }
  return block + "}\n";
}

}  // namespace kw::golden
