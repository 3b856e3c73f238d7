#include "harness/correctness/golden/folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/correctness/golden/older_spelling.h"
#include "support/file_lock.h"
#include "support/files.h"
#include "support/folders.h"
#include "support/text_lines.h"

namespace kw::golden {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".golden";

std::optional<std::string> read_if_there(const std::string& path) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) return std::nullopt;
  return clean_text(read_file(path));
}

std::vector<fs::path> files_in(const std::string& folder, std::string_view extension) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (entry.path().extension() == extension && !hidden) files.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw InputError(fmt::format("cannot list '{}': {}", folder, error.message()));
  }
  std::ranges::sort(files);
  return files;
}

[[noreturn]] void keep_foreign_file(const std::string& path) {
  throw InputError(fmt::format("'{}' is not a golden of Kernwright's, so it is kept", path));
}

void remove_file(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error)
    throw InputError(fmt::format("cannot remove '{}': {}", path.string(), error.message()));
}

}  // namespace

Folder::Folder(const std::string& root, const Target& target)
    : name_(find_target(target.arch) == target ? target.arch : target.name),
      path_(fs::path(root) / name_) {
  std::error_code error;
  if (fs::exists(root, error) && !fs::is_directory(root, error)) {
    throw InputError(fmt::format("'{}' is not a folder", root));
  }
}

std::string Folder::path_of(const std::string& kernel) const {
  return fmt::format("{}/{}{}", path_, kernel, kExtension);
}

std::optional<Golden> Folder::read(const std::string& kernel) const {
  std::optional<std::string> text = read_if_there(path_of(kernel));
  if (!text) return std::nullopt;
  const int version = version_of(*text);
  if (version > kVersion) {
    throw InputError(fmt::format(
        "{}:1:1: error: the golden is of version {}, but this Kernwright reads up to version {}",
        path_of(kernel), version, kVersion));
  }
  if (text->starts_with("<<<<<<< ") || text->find("\n<<<<<<< ") != std::string::npos) {
    throw DamagedGolden("it holds a merge conflict");
  }
  if (text->find_first_not_of(" \n") != std::string::npos &&
      text->find(kSignature) == std::string::npos) {
    keep_foreign_file(path_of(kernel));
  }
  if (version == 0) throw DamagedGolden(fmt::format("it does not start with '{}N'", kSignature));
  Golden golden = respelt({*std::move(text)});
  for (const std::string& helper : helper_paths(golden.text)) {
    std::optional<std::string> helper_text = read_if_there(path_ + "/" + helper);
    if (!helper_text) throw DamagedGolden(fmt::format("it includes '{}', which is gone", helper));
    golden.helpers[helper] = *std::move(helper_text);
  }
  return golden;
}

void Folder::write(const std::string& kernel, const Golden& golden) const {
  make_folder(golden.helpers.empty() ? path_ : path_ + "/helpers");
  // Until the golden is there, its new helpers look unused.
  const FileLock lock(path_ + "/helpers");
  for (const auto& [helper, text] : golden.helpers) {
    const std::string path = path_ + "/" + helper;
    if (read_if_there(path) != text) write_file_atomically(path, text);
  }
  write_file_atomically(path_of(kernel), golden.text);
}

void Folder::remove(const std::string& kernel) const {
  const std::string path = path_of(kernel);
  const std::optional<std::string> text = read_if_there(path);
  if (text && version_of(*text) == 0) keep_foreign_file(path);
  remove_file(path);
}

void Folder::remove_unused_helpers() const {
  if (files_in(path_ + "/helpers", ".inc").empty()) return;
  const FileLock lock(path_ + "/helpers");
  std::set<std::string> used;
  for (const fs::path& golden : files_in(path_, kExtension)) {
    const std::vector<std::string> paths = helper_paths(read_if_there(golden).value_or(""));
    used.insert(paths.begin(), paths.end());
  }
  for (const fs::path& helper : files_in(path_ + "/helpers", ".inc")) {
    const bool is_ours = is_helper_name(helper.filename().string());
    if (is_ours && !used.contains("helpers/" + helper.filename().string())) remove_file(helper);
  }
}

std::vector<std::string> Folder::kernels() const {
  std::vector<std::string> names;
  for (const fs::path& path : files_in(path_, kExtension)) names.push_back(path.stem());
  return names;
}

}  // namespace kw::golden
