#include "runtime/compile/disk_cache.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "kernwright/error.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/number_text.h"

namespace kw {
namespace {

// An entry is this line, a checksum of its file name and its payload, and then the payload.
constexpr std::string_view kFormat = "kernwright cache 1\n";
constexpr std::size_t kDigestDigits = 40;
constexpr std::size_t kHeaderBytes = kFormat.size() + kDigestDigits;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Empty if there is nowhere to keep a cache.
std::string cache_directory() {
  if (std::string own = environment("KW_CACHE_DIR"); !own.empty()) return own;
  if (const std::string xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) {
    return xdg + "/kernwright";
  }
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/kernwright";
}

std::uint64_t cache_limit() {
  const std::string text = environment("KW_CACHE_MB");
  const auto megabytes = parse_number<std::uint32_t>(text.empty() ? "1024" : text);
  if (!megabytes) throw InputError("KW_CACHE_MB must be a whole number, not '" + text + "'");
  return std::uint64_t{*megabytes} << 20;
}

std::uint64_t on_disk(std::uint64_t bytes) { return llvm::alignTo(bytes, 4096); }

/// Keeps the most recently used entries that fit. It needs no lock: a reader keeps a file that it
/// has opened, and one that is gone is a miss. Files that are not named as entries are not ours.
void evict(const std::string& directory, std::uint64_t limit) {
  namespace fs = std::filesystem;
  std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator file(directory, error), end; file != end; file.increment(error)) {
    const std::string name = file->path().filename();
    if (name.size() != kDigestDigits || !std::ranges::all_of(name, llvm::isHexDigit)) continue;
    const fs::file_time_type used = file->last_write_time(error);
    const std::uint64_t bytes = file->file_size(error);
    if (!error) entries.emplace_back(used, on_disk(bytes), file->path());
  }
  std::ranges::sort(entries, std::greater());
  std::uint64_t total = 0;
  for (const auto& [used, bytes, path] : entries) {
    total += bytes;
    if (total > limit) fs::remove(path, error);
  }
}

std::string header(std::string_view name, std::string_view payload) {
  return std::string(kFormat) + digest({name, payload});
}

std::optional<std::string> read_stored(const std::string& directory, const std::string& name) {
  try {
    const std::string path = directory + "/" + name;
    std::string entry = read_file(path);
    if (entry.size() < kHeaderBytes) return std::nullopt;
    if (!entry.starts_with(header(name, std::string_view(entry).substr(kHeaderBytes)))) {
      return std::nullopt;
    }
    // Its time of change says when it was last used: file systems seldom keep that of access.
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return std::move(entry.erase(0, kHeaderBytes));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void write_entry(const std::string& directory, const std::string& name, std::string_view payload) {
  namespace fs = llvm::sys::fs;
  // Entries are run as code, so only their owner may write here.
  if (fs::create_directories(directory, /*IgnoreExisting=*/true, fs::owner_all)) return;
  try {
    write_file_atomically(directory + "/" + name, header(name, payload).append(payload));
  } catch (const InputError&) {
    // A full or read-only cache only costs time.
    return;
  }
}

}  // namespace

CachedBytes cached(const std::vector<std::string_view>& key,
                   const std::function<std::string()>& produce) {
  const std::string directory = cache_directory();
  if (directory.empty()) return {produce(), false};
  const std::uint64_t limit = cache_limit();
  const std::string name = digest(key);
  if (auto stored = read_stored(directory, name)) return {std::move(*stored), true};
  std::string bytes = produce();
  write_entry(directory, name, bytes);
  // To list the folder at each write would cost too much. The digest is a die, by which that is
  // done once in a 32nd of the limit on average, whichever processes write.
  const std::uint64_t die = std::stoull(name.substr(0, 15), nullptr, 16);
  if (die % (limit / 32 + 1) < on_disk(kHeaderBytes + bytes.size()))
    evict(directory, limit / 8 * 7);
  return {std::move(bytes), false};
}

}  // namespace kw
