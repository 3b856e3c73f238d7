#include "runtime/compile/disk_cache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>

#include <cstdlib>
#include <optional>

#include "kernwright/error.h"
#include "support/files.h"

namespace kw {
namespace {

// An entry is this line, a checksum of its file name and its payload, and then the payload.
constexpr std::string_view kFormat = "kernwright cache 1\n";
constexpr std::size_t kDigestBytes = 20;
constexpr std::size_t kHeaderBytes = kFormat.size() + 2 * kDigestBytes;

/// Each part goes in after its length, so that moving a boundary changes the digest.
std::string digest(const std::vector<std::string_view>& parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(llvm::StringRef(part));
  }
  return llvm::toHex(hash.final<kDigestBytes>(), /*LowerCase=*/true);
}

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

std::string header(std::string_view name, std::string_view payload) {
  return std::string(kFormat) + digest({name, payload});
}

std::optional<std::string> read_stored(const std::string& directory, const std::string& name) {
  try {
    std::string entry = read_file(directory + "/" + name);
    if (entry.size() < kHeaderBytes) return std::nullopt;
    if (!entry.starts_with(header(name, std::string_view(entry).substr(kHeaderBytes)))) {
      return std::nullopt;
    }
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
  const std::string name = digest(key);
  if (auto stored = read_stored(directory, name)) return {std::move(*stored), true};
  std::string bytes = produce();
  write_entry(directory, name, bytes);
  return {std::move(bytes), false};
}

}  // namespace kw
