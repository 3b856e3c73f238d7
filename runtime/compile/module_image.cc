#include "runtime/compile/module_image.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "runtime/device/unsupported_error.h"
#include "runtime/ptx/containers.h"

namespace kw {
namespace {

BinaryKind elf_kind(std::string_view image) {
  const auto require_within = [&](std::uint64_t offset, std::uint64_t bytes) {
    if (offset > image.size() || bytes > image.size() - offset) {
      throw InputError("the module is an ELF file that has been cut short");
    }
  };
  Elf64_Ehdr header;
  require_within(0, sizeof header);
  std::memcpy(&header, image.data(), sizeof header);
  if (header.e_machine != EM_CUDA && header.e_machine != EM_AMDGPU) {
    throw InputError("the module is an ELF file, but not for a GPU");
  }
  // Both vendors' tools write these tables last.
  require_within(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
  require_within(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
  return header.e_machine == EM_CUDA ? BinaryKind::cubin : BinaryKind::amd_code_object;
}

/// The newest image that the target runs. Without one, the driver or the emulator has the last
/// word.
std::string choose_image(std::string_view fatbin, const Target& target, bool prefer_ptx) {
  std::vector<ptx::FatbinImage> images = ptx::unpack_fatbin(fatbin);
  if (images.empty()) throw InputError("the fatbin holds neither a cubin nor PTX");
  const int capability = target.compute_capability();
  const auto best = std::ranges::max_element(images, {}, [&](const ptx::FatbinImage& image) {
    const bool runs = image.compute_capability <= capability &&
                      (image.is_ptx || image.compute_capability / 10 == capability / 10);
    return std::tuple(prefer_ptx && image.is_ptx, runs, !image.is_ptx, image.compute_capability);
  });
  return std::move(best->bytes);
}

Binary read_single_image(std::string_view image) {
  if (image.starts_with(ELFMAG)) return {elf_kind(image), std::string(image)};
  if (image.starts_with("__CLANG_OFFLOAD_BUNDLE__")) {
    return {BinaryKind::amd_code_object, std::string(image)};
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (image.starts_with(kByteOrderMark)) image.remove_prefix(kByteOrderMark.size());
  const std::string_view text = image.substr(0, image.find('\0'));
  if (text.find(".version") == std::string_view::npos) {
    throw InputError("the module is not the contents of a cubin, a PTX file or an AMD code object");
  }
  return {BinaryKind::ptx, std::string(text)};
}

}  // namespace

Binary read_module_image(std::string_view image, const Target& target) {
  return ptx::is_fatbin(image) ? read_single_image(choose_image(image, target, false))
                               : read_single_image(image);
}

Binary read_module_ptx(std::string_view image, const Target& target) {
  Binary binary = ptx::is_fatbin(image) ? read_single_image(choose_image(image, target, true))
                                        : read_single_image(image);
  if (binary.kind == BinaryKind::ptx) return binary;
  if (binary.kind == BinaryKind::cubin) {
    if (std::optional<std::string> text = ptx::ptx_in_cubin(binary.bytes))
      return {BinaryKind::ptx, std::move(*text)};
  }
  throw UnsupportedError(
      "the module holds only machine code, which needs its GPU; the emulator runs source, PTX, a "
      "fatbin with PTX, or a cubin that was compiled with -lineinfo");
}

}  // namespace kw
