#include "runtime/ptx/containers.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/Compression.h>

#include <algorithm>

#include "kernwright/error.h"

// NVIDIA documents neither layout. These are what nvcc 12 and 13 write.
namespace kw::ptx {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;
};

struct ImageHeader {
  enum : std::uint16_t { kPtx = 1, kCubin = 2, kLz4 = 0x2000, kZstd = 0x8000 };

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t compute_capability;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t expanded_bytes;
};

/// Text seldom shrinks to a twentieth, so a header that promises more than this lies.
constexpr std::uint64_t kMostExpansion = 4096;

void require_intact(bool condition) {
  if (!condition) throw InputError("the fatbin is damaged or has been cut short");
}

std::string_view take(std::string_view& from, std::uint64_t bytes) {
  require_intact(bytes <= from.size());
  const std::string_view taken = from.substr(0, bytes);
  from.remove_prefix(bytes);
  return taken;
}

template <class Header>
Header take_header(std::string_view& from) {
  Header header;
  require_intact(from.size() >= sizeof header);
  from.copy(reinterpret_cast<char*>(&header), sizeof header);
  require_intact(header.header_bytes >= sizeof header);
  take(from, header.header_bytes);
  return header;
}

/// An LZ4 block alternates between literal bytes and a copy of earlier output.
std::string expand_lz4(std::string_view block, std::uint64_t bytes) {
  const auto byte = [&]() -> std::size_t { return static_cast<std::uint8_t>(take(block, 1)[0]); };
  const auto length = [&](std::size_t count) {
    for (std::size_t more = count == 15 ? 255 : 0; more == 255; count += more) more = byte();
    return count;
  };
  std::string text;
  while (true) {
    const std::size_t token = byte();
    text += take(block, length(token >> 4));
    if (block.empty()) return text;
    std::size_t distance = byte();
    distance += byte() << 8;
    const std::size_t count = length(token & 15) + 4;
    require_intact(distance != 0 && distance <= text.size() && text.size() + count <= bytes);
    for (std::size_t i = 0; i < count; ++i) text += text[text.size() - distance];
  }
}

std::string expand(const ImageHeader& header, std::string_view stored) {
  if ((header.flags & (ImageHeader::kLz4 | ImageHeader::kZstd)) == 0) return std::string(stored);
  stored = take(stored, header.compressed_bytes);
  require_intact(header.expanded_bytes <= stored.size() * kMostExpansion);
  if ((header.flags & ImageHeader::kLz4) != 0) return expand_lz4(stored, header.expanded_bytes);
  llvm::SmallVector<std::uint8_t, 0> bytes;
  require_intact(!llvm::errorToBool(llvm::compression::zstd::decompress(
      llvm::arrayRefFromStringRef(stored), bytes, header.expanded_bytes)));
  return llvm::toStringRef(bytes).str();
}

template <class T>
T intact(llvm::Expected<T> value) {
  if (!value) throw InputError("the cubin is damaged: " + llvm::toString(value.takeError()));
  return std::move(*value);
}

}  // namespace

bool is_fatbin(std::string_view file) { return file.starts_with("\x50\xed\x55\xba"); }

std::vector<FatbinImage> unpack_fatbin(std::string_view file) {
  const auto outer = take_header<FatbinHeader>(file);
  std::vector<FatbinImage> images;
  for (file = take(file, outer.bytes); !file.empty();) {
    const auto header = take_header<ImageHeader>(file);
    const std::string_view stored = take(file, header.padded_bytes);
    if (header.kind != ImageHeader::kPtx && header.kind != ImageHeader::kCubin) continue;
    images.push_back({header.kind == ImageHeader::kPtx, static_cast<int>(header.compute_capability),
                      expand(header, stored)});
  }
  return images;
}

std::optional<std::string> ptx_in_cubin(std::string_view file) {
  const auto elf = intact(llvm::object::ELF64LEFile::create(file));
  for (const auto& section : intact(elf.sections())) {
    if (intact(elf.getSectionName(section)) != ".nv_debug_ptx_txt") continue;
    std::string text = llvm::toStringRef(intact(elf.getSectionContents(section))).str();
    std::ranges::replace(text, '\0', '\n');
    return text;
  }
  return std::nullopt;
}

}  // namespace kw::ptx
