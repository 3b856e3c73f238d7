#include "runtime/compile/user_files.h"

#include <set>

#include "runtime/compile/compile_cuda.h"
#include "runtime/compile/compile_hip.h"
#include "runtime/foreign/translation_unit.h"
#include "support/files.h"

namespace kw::foreign {

std::vector<SourceFile> user_files(const Program& program) {
  const ForeignSource& source = *program.foreign;
  require_include_folders(source);
  std::vector<SourceFile> files;
  std::set<std::string> seen;
  const auto add_source = [&](const std::string& path, const std::string& text) {
    if (seen.insert(path).second) files.push_back({path, as_clean_text(path, text)});
    // Then no compiler need be installed.
    if (text.find("include") == std::string::npos && source.options.empty() && !source.build)
      return;
    for (const std::string& header : program.target.dialect == Dialect::hip
                                         ? hip_file_headers(program)
                                         : cuda_file_headers(program, path, text)) {
      if (seen.insert(header).second)
        files.push_back({header, as_clean_text(header, read_file(header))});
    }
  };
  add_source(source.path, program.source);
  for (const std::string& path : source.more_paths) add_source(path, read_file(path));
  return files;
}

}  // namespace kw::foreign
