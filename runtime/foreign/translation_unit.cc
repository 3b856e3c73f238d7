#include "runtime/foreign/translation_unit.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include "ir/implementation.h"
#include "runtime/foreign/cpp_types.h"
#include "runtime/foreign/probe.h"
#include "support/files.h"
#include "support/text_lines.h"

namespace kw::foreign {
namespace {

/// A line marker has C's escapes, with three octal digits for a byte that is not plain.
std::string unescaped(llvm::StringRef text) {
  std::string plain;
  while (!text.empty()) {
    unsigned byte = 0;
    if (text.size() > 1 && text.consume_front("\\") && !text.take_front(3).getAsInteger(8, byte)) {
      plain += static_cast<char>(byte);
      text = text.substr(3);
    } else {
      plain += text.front();
      text = text.drop_front();
    }
  }
  return plain;
}

}  // namespace

void require_include_folders(const ForeignSource& source) {
  for (const std::string& folder : source.include_folders) {
    if (llvm::sys::fs::is_directory(folder)) continue;
    fail_at(source.location, fmt::format("there is no folder '{}' to include from", folder));
  }
}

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

std::string numbered_text(const std::string& path, const std::string& text) {
  return fmt::format("#line 1 {}\n{}\n", quote(path), as_clean_text(path, text));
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

std::string all_probes(const std::vector<std::string>& kernels) {
  std::string probes;
  for (std::size_t index = 0; index < kernels.size(); ++index)
    probes += probe_text(index, kernels[index]);
  return probes;
}

std::vector<std::string> included_headers(std::string_view expanded) {
  std::vector<std::string> headers;
  for (llvm::StringRef line : lines_of(expanded)) {
    // A system header has a further flag.
    if (line.consume_front("# 1 \"") && line.consume_back("\" 1") && line.starts_with('/'))
      headers.push_back(absolute_path(unescaped(line)));
  }
  return headers;
}

std::string compile_with_probes(const std::string& source, const std::vector<std::string>& kernels,
                                const std::function<std::string(const std::string&)>& compiler) {
  for (std::set<std::size_t> rejected;;) {
    std::string unit = source;
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      if (!rejected.contains(index)) unit += probe_text(index, kernels[index]);
    }
    try {
      return compiler(unit);
    } catch (const InputError& error) {
      const std::size_t before = rejected.size();
      rejected.merge(rejected_probes(error.what()));
      if (rejected.size() == before) throw;
    }
  }
}

}  // namespace kw::foreign
