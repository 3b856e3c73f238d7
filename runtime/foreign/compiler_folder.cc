#include "runtime/foreign/compiler_folder.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "kernwright/error.h"

namespace kw {

namespace fs = llvm::sys::fs;

CompilerFolder::CompilerFolder() {
  llvm::SmallString<128> path;
  if (const std::error_code error = fs::createUniqueDirectory("kernwright", path)) {
    throw UnavailableError("cannot make a temporary folder for the compiler: " + error.message());
  }
  path_ = path.str();
}

CompilerFolder::~CompilerFolder() { std::ignore = fs::remove_directories(path_); }

std::string CompilerFolder::path(std::string_view name) const {
  return path_ + '/' + std::string(name);
}

std::string CompilerFolder::write(std::string_view name, std::string_view text) const {
  std::string file = path(name);
  std::ignore = fs::create_directories(llvm::sys::path::parent_path(file));
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << text << std::flush)) {
    throw UnavailableError("cannot write the compiler's file '" + file +
                           "': " + std::strerror(errno) + "; TMPDIR says where such files go");
  }
  return file;
}

std::string CompilerFolder::without_path(std::string log) const {
  const std::string prefix = path("");
  for (std::size_t at = 0; (at = log.find(prefix, at)) != std::string::npos;) {
    log.erase(at, prefix.size());
  }
  return log;
}

}  // namespace kw
