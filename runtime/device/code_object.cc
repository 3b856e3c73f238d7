#include "runtime/device/code_object.h"

#include <llvm/BinaryFormat/MsgPackReader.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <optional>

#include "kernwright/error.h"
#include "support/files.h"

namespace kw {
namespace {

namespace msgpack = llvm::msgpack;

[[noreturn]] void damaged(const std::string& reason) {
  throw InputError("the code object is damaged: " + reason);
}

template <class T>
T unwrap(llvm::Expected<T> value) {
  if (!value) damaged(llvm::toString(value.takeError()));
  return std::move(*value);
}

llvm::StringRef metadata_note(std::string_view code) {
  const auto elf = unwrap(llvm::object::ELF64LEFile::create(code));
  llvm::StringRef metadata;
  for (const auto& section : unwrap(elf.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOTE) continue;
    // Unlike `notes`, this also refuses an offset and a size whose sum overflows.
    if (unwrap(elf.getSectionContents(section)).empty()) continue;
    llvm::Error error = llvm::Error::success();
    for (const auto& note : elf.notes(section, error)) {
      if (note.getName() == "AMDGPU" && note.getType() == llvm::ELF::NT_AMDGPU_METADATA) {
        metadata = note.getDescAsStringRef(std::max<std::size_t>(section.sh_addralign, 4));
      }
    }
    if (error) damaged(llvm::toString(std::move(error)));
  }
  return metadata;
}

/// Reads MessagePack in order. LLVM's Document would abort on a value of an unexpected type.
class MetadataReader {
 public:
  explicit MetadataReader(llvm::StringRef metadata) : reader_(metadata) {}

  std::size_t length(msgpack::Type kind) { return next(kind).Length; }
  llvm::StringRef text() { return next(msgpack::Type::String).Raw; }

  std::int64_t number() {
    const msgpack::Object value = next();
    const bool is_integer = value.Kind == msgpack::Type::UInt || value.Kind == msgpack::Type::Int;
    if (!is_integer || value.UInt > UINT32_MAX) damaged("its metadata has a bad number");
    return value.Int;
  }

  void skip() {
    for (std::size_t left = 1; left > 0; --left) {
      const msgpack::Object value = next();
      if (value.Kind == msgpack::Type::Array) left += value.Length;
      if (value.Kind == msgpack::Type::Map) left += 2 * value.Length;
    }
  }

 private:
  msgpack::Object next(std::optional<msgpack::Type> kind = {}) {
    msgpack::Object value;
    if (!unwrap(reader_.read(value))) damaged("its metadata is missing or cut short");
    if (kind && value.Kind != *kind) damaged("its metadata has a value of the wrong type");
    return value;
  }

  msgpack::Reader reader_;
};

struct KernelMetadata {
  KernelResources resources = {};
  std::uint64_t max_threads = 0;
};

KernelMetadata read_kernel(MetadataReader& reader) {
  KernelMetadata kernel;
  for (std::size_t left = reader.length(msgpack::Type::Map); left > 0; --left) {
    const llvm::StringRef key = reader.text();
    if (key == ".name") {
      kernel.resources.kernel = reader.text().str();
    } else if (key == ".vgpr_count") {
      kernel.resources.registers = static_cast<int>(reader.number());
    } else if (key == ".group_segment_fixed_size") {
      kernel.resources.shared_bytes = reader.number();
    } else if (key == ".private_segment_fixed_size") {
      kernel.resources.stack_bytes = reader.number();
    } else if (key == ".vgpr_spill_count") {
      // Scalar registers spill into lanes of vector registers, so only the latter reach memory.
      kernel.resources.spill_bytes = 4 * reader.number();
    } else if (key == ".max_flat_workgroup_size") {
      kernel.max_threads = reader.number();
    } else {
      reader.skip();
    }
  }
  return kernel;
}

std::vector<KernelMetadata> read_kernels(std::string_view code) {
  MetadataReader reader(metadata_note(code));
  std::vector<KernelMetadata> kernels;
  for (std::size_t keys = reader.length(msgpack::Type::Map); keys > 0; --keys) {
    if (reader.text() != "amdhsa.kernels") {
      reader.skip();
      continue;
    }
    for (std::size_t left = reader.length(msgpack::Type::Array); left > 0; --left) {
      kernels.push_back(read_kernel(reader));
    }
  }
  return kernels;
}

std::string find_objdump() {
  for (const char* name : {"llvm-objdump-19", "/opt/rocm/llvm/bin/llvm-objdump", "llvm-objdump"}) {
    const auto path = llvm::sys::findProgramByName(name);
    if (path && llvm::sys::fs::can_execute(*path)) return *path;
  }
  throw UnavailableError("AMD assembly needs llvm-objdump, which is not on the PATH");
}

class TemporaryFile {
 public:
  TemporaryFile() {
    if (const std::error_code error = llvm::sys::fs::createTemporaryFile("kernwright", "", path_)) {
      throw UnavailableError("cannot make a temporary file: " + error.message());
    }
    remover_.setFile(path_);
  }
  std::string path() const { return path_.str().str(); }

 private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

}  // namespace

std::uint64_t code_object_max_threads(std::string_view code, std::string_view kernel) {
  for (const KernelMetadata& found : read_kernels(code)) {
    if (found.resources.kernel == kernel) return found.max_threads;
  }
  return 0;
}

std::vector<KernelResources> code_object_resources(std::string_view code) {
  std::vector<KernelResources> kernels;
  for (KernelMetadata& found : read_kernels(code)) kernels.push_back(std::move(found.resources));
  return kernels;
}

std::string disassemble_code_object(std::string_view code) {
  const std::string objdump = find_objdump();
  const TemporaryFile input;
  const TemporaryFile output;
  write_file_atomically(input.path(), code);
  const std::string listing = output.path();
  const int status = llvm::sys::ExecuteAndWait(
      objdump, {objdump, "--disassemble", input.path()}, std::nullopt,
      {llvm::StringRef(""), llvm::StringRef(listing), llvm::StringRef(listing)});
  const std::string text = read_file(listing);
  // What comes before the first section names the temporary file.
  const std::size_t start = text.find("Disassembly of section");
  if (status != 0 || start == std::string::npos) {
    throw UnavailableError(objdump + " could not disassemble the code object: " + text);
  }
  return text.substr(start);
}

}  // namespace kw
