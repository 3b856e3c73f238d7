#include "runtime/foreign/source_tree.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "ir/implementation.h"
#include "runtime/device/launch_checks.h"
#include "runtime/foreign/cpp_tokens.h"
#include "runtime/foreign/cpp_types.h"
#include "runtime/foreign/probe.h"
#include "support/files.h"

namespace kw::foreign {
namespace {

namespace fs = llvm::sys::fs;

/// Where the copy lies in the compiler's folder. Below it, each file has its absolute path.
constexpr std::string_view kCopy = "user";

/// The main file has a second copy under this name, which needs no escapes.
constexpr const char* kMainFile = "/kernwright-main.h";

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }
std::string copy_of(const std::string& path) { return std::string(kCopy) + path; }

std::string as_clean_text(const std::string& path, std::string text) {
  text = std::string(SourceFile{path, std::move(text)}.content());
  if (text.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{}:1:1: error: the file is not text in UTF-8", path));
  }
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos; ++at) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  std::erase(text, '\r');
  return text;
}

/// What the `#include` lines of `text` name, and what a macro could make one name, each with its
/// quotes or brackets. Conditions are not evaluated, so there may be too many.
std::vector<std::string> include_operands(std::string_view text) {
  std::vector<std::string> operands;
  for (const CppToken& token : split_cpp(text)) {
    if (token.kind != CppToken::Kind::directive) continue;
    const std::vector<CppToken> parts = split_directive(token);
    const std::size_t first = !parts.empty() && parts[0].text == "define" ? 2 : 1;
    if (parts.size() <= first || (first == 1 && parts[0].text != "include")) continue;
    const std::string operand(parts[first].text.begin(), parts.back().text.end());
    const bool enclosed = (operand.front() == '"' && operand.back() == '"') ||
                          (operand.front() == '<' && operand.back() == '>');
    const bool names_header = first == 1 || operand.find(".h") != std::string::npos ||
                              operand.find(".cu") != std::string::npos ||
                              operand.find(".in") != std::string::npos;
    if (enclosed && operand.size() > 2 && names_header) operands.push_back(operand);
  }
  return operands;
}

std::string macro_lines(const ForeignSource& source, Dialect dialect) {
  std::string headers;
  std::string lines;
  for (const Macro& macro : source.macros) {
    const auto* dtype = std::get_if<DType>(&macro.value);
    const CppType type = dtype != nullptr ? cpp_type(*dtype, dialect) : CppType{};
    if (!type.header.empty()) headers += fmt::format("#include <{}>\n", type.header);
    lines += fmt::format("#define {} {}\n", macro.name,
                         dtype != nullptr ? type.name : std::get<std::string>(macro.value));
  }
  return headers + lines;
}

}  // namespace

SourceTree::SourceTree(const Program& program)
    : include_folders_(program.foreign->include_folders),
      macros_(macro_lines(*program.foreign, program.target.dialect)) {
  for (const std::string& folder : include_folders_) {
    if (!fs::is_directory(folder)) {
      fail_at(program.foreign->location,
              fmt::format("there is no folder '{}' to include from", folder));
    }
  }
  add(program.foreign->path, program.source);
  for (const std::string& operand : include_operands(macros_))
    add_included(program.foreign->path, operand);
  for (const std::string& kernel : launched_kernels(program)) {
    probes_.push_back(probe_text(probes_.size(), kernel));
  }
}

void SourceTree::add(const std::string& path, std::string text) {
  files_.push_back({path, as_clean_text(path, std::move(text))});
  for (const std::string& operand : include_operands(files_.back().text))
    add_included(path, operand);
}

void SourceTree::add_included(const std::string& path, std::string_view operand) {
  const std::string name(operand.substr(1, operand.size() - 2));
  std::vector<std::string> folders = include_folders_;
  if (operand.front() == '"') folders.insert(folders.begin(), folder_of(path));
  if (name.starts_with('/')) folders = {""};
  for (const std::string& folder : folders) {
    const std::string found = absolute_path(fmt::format("{}/{}", folder, name));
    if (!fs::is_regular_file(found)) continue;
    if (std::ranges::count(files_, found, &SourceFile::path) == 0) add(found, read_file(found));
    return;
  }
  includes_outside_ = true;
  if (operand.front() == '<') system_headers_.insert(name);
}

std::vector<std::string_view> SourceTree::identity() const {
  std::vector<std::string_view> parts = {"foreign source 1", macros_, probe_prologue()};
  parts.insert(parts.end(), probes_.begin(), probes_.end());
  parts.insert(parts.end(), include_folders_.begin(), include_folders_.end());
  for (const SourceFile& file : files_) parts.insert(parts.end(), {file.path, file.text});
  return parts;
}

std::vector<std::string> SourceTree::write(const CompilerFolder& folder, Keep keep) const {
  std::vector<SourceFile> files = files_;
  if (keep != Keep::everything) {
    std::string uses = macros_;
    for (const std::string& probe : probes_) uses += probe;
    blank_host_code(files, uses, keep);
  }
  const std::string main_folder = folder_of(files[0].path);
  files.push_back({files[0].path, files[0].text});
  for (const SourceFile& file : files) {
    folder.write(copy_of(&file == &files.back() ? main_folder + kMainFile : file.path),
                 fmt::format("#line 1 {}\n{}\n", quote(file.path), file.text));
  }
  // nvcc hands its options to a shell, so folders go by links with plain names.
  std::vector<std::string> options;
  const auto link = [&](const std::string& name, const std::string& original) {
    const std::string copy = folder.path(copy_of(original));
    if (fs::create_directories(copy) || fs::create_link(copy, folder.path(name))) {
      throw UnavailableError("cannot make a link to " + copy);
    }
  };
  link("source", main_folder);
  for (const std::string& include : include_folders_) {
    const std::string name = fmt::format("include{}", options.size());
    link(name, include);
    options.push_back("-I" + folder.path(name));
  }
  return options;
}

std::string SourceTree::compile(
    const CompilerFolder& folder,
    const std::function<std::string(const std::string&)>& compiler) const {
  std::vector<std::string> probes = probes_;
  while (true) {
    std::string source = fmt::format("{}{}#include \"{}\"\n", probe_prologue(), macros_,
                                     folder.path("source") + kMainFile);
    for (const std::string& probe : probes) source += probe;
    try {
      return compiler(source);
    } catch (const InputError& error) {
      const std::optional<std::size_t> rejected = rejected_probe(error.what());
      if (!rejected || probes.at(*rejected).empty())
        throw InputError(folder.without_path(error.what()));
      probes[*rejected].clear();
    }
  }
}

}  // namespace kw::foreign
