#include "runtime/foreign/source_tree.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "ir/implementation.h"
#include "runtime/device/launch_checks.h"
#include "runtime/device/unsupported_error.h"
#include "runtime/foreign/cpp_tokens.h"
#include "runtime/foreign/cuda_options.h"
#include "runtime/foreign/probe.h"
#include "runtime/foreign/translation_unit.h"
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

}  // namespace

SourceTree::SourceTree(const Program& program)
    : macros_(macro_lines(*program.foreign, program.target.dialect)),
      kernels_(launched_kernels(program)) {
  const ForeignSource& source = *program.foreign;
  if (program.target.dialect == Dialect::hip &&
      (source.build || !source.options.empty() || !source.more_paths.empty())) {
    throw UnsupportedError("only CUDA source may have 'options', a 'build' or several files");
  }
  require_include_folders(source);
  const std::vector<std::string> options = cuda_options(source, source.path, program.target).words;
  for (std::size_t i = 1; i < options.size(); ++i) {
    if (options[i - 1] == "-I") include_folders_.push_back(options[i]);
  }
  add(program.foreign->path, program.source);
  for (const std::string& operand : include_operands(macros_))
    add_included(program.foreign->path, operand);
  for (const std::string& path : program.foreign->more_paths) add(path, read_file(path));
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
  parts.insert(parts.end(), kernels_.begin(), kernels_.end());
  parts.insert(parts.end(), include_folders_.begin(), include_folders_.end());
  for (const SourceFile& file : files_) parts.insert(parts.end(), {file.path, file.text});
  return parts;
}

std::vector<std::string> SourceTree::write(const CompilerFolder& folder, Keep keep) const {
  std::vector<SourceFile> files = files_;
  std::string uses = macros_;
  for (const std::string& kernel : kernels_) uses += probe_text(0, kernel);
  blank_host_code(files, uses, keep);
  const std::string main_folder = folder_of(files[0].path);
  files.push_back({files[0].path, files[0].text});
  for (const SourceFile& file : files) {
    folder.write(copy_of(&file == &files.back() ? main_folder + kMainFile : file.path),
                 fmt::format("#line 1 {}\n{}\n", quote(file.path), file.text));
  }
  // The folders go by links with plain names, which need no escapes.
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
  const std::string source = fmt::format("{}{}#include \"{}\"\n", probe_prologue(), macros_,
                                         folder.path("source") + kMainFile);
  try {
    return compile_with_probes(source, kernels_, compiler);
  } catch (const InputError& error) {
    throw InputError(folder.without_path(error.what()));
  }
}

}  // namespace kw::foreign
