#include "runtime/foreign/cuda_options.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "support/compiler_options.h"
#include "support/files.h"
#include "support/json_nesting.h"
#include "support/text.h"

namespace kw::foreign {
namespace {

using Arguments = std::vector<std::string>;

/// CMake puts the include folders in such files.
Arguments with_option_files(const Arguments& options, const std::string& folder) {
  const Arguments words = with_absolute_paths(options, folder);
  Arguments all;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool is_file = *word == "-optf" && word + 1 != words.end();
    const Arguments more =
        is_file ? with_absolute_paths(split_words(read_file(*++word)), folder) : Arguments{*word};
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

Arguments command_of(const llvm::json::Object& entry) {
  const llvm::json::Array* arguments = entry.getArray("arguments");
  if (arguments == nullptr) return split_words(entry.getString("command").value_or(""));
  Arguments words;
  for (const llvm::json::Value& word : *arguments)
    words.emplace_back(word.getAsString().value_or(""));
  return words;
}

Arguments options_in_build(const std::string& build, const std::string& path) {
  const std::string text(SourceFile{build, read_file(build)}.content());
  check_json_nesting(text);
  llvm::Expected<llvm::json::Value> database = llvm::json::parse(text);
  if (!database || database->getAsArray() == nullptr) {
    throw InputError(
        fmt::format("'{}' is not a compile_commands.json: {}", build,
                    database ? "it holds no list" : llvm::toString(database.takeError())));
  }
  const auto within = [](const std::string& folder, llvm::StringRef name) {
    return name.starts_with('/') ? name.str() : folder + '/' + name.str();
  };
  for (const llvm::json::Value& item : *database->getAsArray()) {
    const llvm::json::Object* entry = item.getAsObject();
    if (entry == nullptr) continue;
    const std::string folder =
        within(build.substr(0, build.rfind('/')), entry->getString("directory").value_or("."));
    const auto is_source = [&](llvm::StringRef name) {
      return llvm::sys::fs::equivalent(within(folder, name), path);
    };
    if (!is_source(entry->getString("file").value_or(""))) continue;
    Arguments words = command_of(*entry);
    std::erase_if(words, is_source);
    // Before the first option are the compiler, and perhaps a cache in front of it.
    words.erase(words.begin(), std::ranges::find_if(words, [](const std::string& word) {
                  return word.starts_with('-');
                }));
    return with_option_files(words, folder);
  }
  throw InputError(fmt::format("'{}' has no command for '{}'", build, path));
}

bool chooses_architecture(std::string_view name) {
  return is_one_of(
      name, {"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code",
             "--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"});
}

bool chooses_product_by_value(std::string_view name) {
  return is_one_of(name, {"-o", "--output-file", "-odir", "--output-directory", "-x", "--x", "-MF",
                          "--dependency-output", "-MT", "--dependency-target-name", "-keep-dir",
                          "--keep-dir", "-dopt", "--dopt", "-Ofc", "--Ofast-compile"});
}

bool chooses_product(std::string_view name) {
  return is_one_of(name, {"-c",           "--compile",
                          "-dw",          "--device-w",
                          "-ptx",         "--ptx",
                          "-cubin",       "--cubin",
                          "-fatbin",      "--fatbin",
                          "-MD",          "--generate-dependencies-with-compile",
                          "-MMD",         "--generate-nonsystem-dependencies-with-compile",
                          "-MP",          "-keep",
                          "--keep",       "-save-temps",
                          "--save-temps", "--hip-link",
                          "-dlto",        "--dlink-time-opt",
                          "-lineinfo",    "--generate-line-info"});
}

}  // namespace

CudaOptions cuda_options(const ForeignSource& source, const std::string& path,
                         const Target& target) {
  Arguments given = source.build ? options_in_build(*source.build, path) : Arguments();
  for (std::string& word : with_option_files(source.options, "")) given.push_back(std::move(word));
  CudaOptions options;
  for (auto word = given.begin(); word != given.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (chooses_architecture(name) || chooses_product_by_value(name)) {
      if (name == *word && word + 1 != given.end()) ++word;
      options.architecture_specific |=
          chooses_architecture(name) &&
          word->find(fmt::format("_{}a", target.compute_capability())) != std::string::npos;
    } else if (name == "-dc" || name == "--device-c") {
      options.words.emplace_back("-rdc=true");
    } else if (!chooses_product(name)) {
      options.words.push_back(*word);
      // What follows is for another program.
      const bool forwards = name.starts_with("-X") || name.ends_with("-options");
      if (forwards && name == *word && word + 1 != given.end()) options.words.push_back(*++word);
    }
  }
  for (const std::string& folder : source.include_folders)
    options.words.insert(options.words.end(), {"-I", folder});
  return options;
}

}  // namespace kw::foreign
