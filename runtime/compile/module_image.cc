#include "runtime/compile/module_image.h"

#include <elf.h>

#include <cstring>

#include "kernwright/error.h"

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

}  // namespace

Binary read_module_image(std::string_view image) {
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

}  // namespace kw
