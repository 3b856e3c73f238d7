#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// What `sanitize` and the libraries in the program's processes tell each other: variables of the
// environment, and files in a folder that lasts for the run. The loader's auditor includes this
// too, so it needs no library of ours.
namespace kw::hosting {

/// It ends with a slash.
inline constexpr const char* kFolderVariable = "KW_SANITIZE_FOLDER";
/// The models of the devices, with commas between.
inline constexpr const char* kTargetsVariable = "KW_SANITIZE_TARGETS";
inline constexpr const char* kDefaultCudaTarget = "sm_90";
inline constexpr const char* kDefaultHipTarget = "gfx942";

/// A line of JSON for each event: `kind`, `severity`, `key`, `test`, and in a key's first line from
/// each process, `message` and `files`.
inline constexpr std::string_view kJournalFile = "journal";
/// A Tally, which every process maps.
inline constexpr std::string_view kTallyFile = "tally";

struct Tally {
  std::uint64_t launches = 0;
  std::uint64_t calls_hip = 0;
};

/// The file that has the PTX, with source lines, of code that NVRTC has made.
inline std::string origin_file(std::string_view code) {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;  // FNV-1a
  for (const char byte : code) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100'0000'01b3;
  return std::to_string(hash);
}

}  // namespace kw::hosting
