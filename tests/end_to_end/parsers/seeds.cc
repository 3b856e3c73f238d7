#include "tests/end_to_end/parsers/seeds.h"

#include <elf.h>
#include <array>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "harness/database/database.h"
#include "harness/oracle/tensor_files/npy.h"
#include "harness/oracle/tensor_files/safetensors.h"
#include "harness/timing/tune/journal.h"
#include "support/check.h"
#include "support/files.h"

namespace kw::test {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  ScratchFolder() { check(mkdtemp(path.data()) != nullptr, "a temporary folder can be made"); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = fs::temp_directory_path() / "kw-parsers-XXXXXX";
};

template <class Write>
Seeds saved_tensors(Write write) {
  Seeds seeds;
  seeds.reserve(4);
  for (const TensorType& type : {TensorType{DType::f32, {2, 3}}, TensorType{DType::bf16, {}},
                                 TensorType{DType::boolean, {5}}, TensorType{DType::i64, {0, 4}}}) {
    HostTensor tensor(type);
    std::ranges::fill(tensor.bytes(), std::byte{1});
    const std::string path = scratch_file("");
    write(path, tensor);
    seeds.push_back(read_file(path));
  }
  return seeds;
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// One kernel, `k`, in a symbol table, and a section `.nv.info.k` of the given type.
std::string elf_module(Elf64_Half machine, Elf64_Word type, const std::string& contents) {
  const auto names = std::string("\0.nv.info.k\0\0\0\0\0", 16);
  const Elf64_Sym kernel{.st_name = 10, .st_info = STT_FUNC, .st_other = 0x10};
  std::string body;
  std::string table = bytes_of(Elf64_Shdr{});
  const auto add_section = [&](Elf64_Shdr section, const std::string& bytes) {
    section.sh_offset = sizeof(Elf64_Ehdr) + body.size();
    section.sh_size = bytes.size();
    section.sh_addralign = 4;
    table += bytes_of(section);
    body += bytes;
    body.resize((body.size() + 7) / 8 * 8);
  };
  add_section({.sh_type = SHT_STRTAB}, names);
  add_section({.sh_type = SHT_SYMTAB, .sh_link = 1, .sh_entsize = sizeof kernel}, bytes_of(kernel));
  add_section({.sh_name = 1, .sh_type = type}, contents);
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                          .e_machine = machine,
                          .e_shoff = sizeof(Elf64_Ehdr) + body.size(),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = 4,
                          .e_shstrndx = 1};
  return bytes_of(header) + body + table;
}

}  // namespace

Seeds files_below(const std::string& folder, std::string_view suffix) {
  Seeds contents;
  if (!fs::exists(folder)) return contents;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().string().ends_with(suffix)) {
      contents.push_back(read_file(entry.path()));
    }
  }
  std::ranges::sort(contents);
  return contents;
}

std::string scratch_file(std::string_view bytes) {
  static const ScratchFolder kFolder;
  std::string path = kFolder.path + "/input";
  // Overwriting would make some file systems wait for the disk.
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

Seeds npy_seeds() { return saved_tensors(write_npy); }

Seeds safetensors_seeds() {
  return saved_tensors([](const std::string& path, const HostTensor& tensor) {
    write_safetensors(path, Seeds{kSeedTensor}, {&tensor, 1});
  });
}

Seeds database_seeds() {
  TuningDatabase database;
  database.absorb({{"0a", "h100", "strict", "generated"}, "sum", "n=4", "vector=4", "", 1.5, 2});
  database.absorb({{"0b", "h100/114", "fast", "sum.cu:sum"}, "sum", "", "BLOCK=64", "0c", 3, 3});
  database.mark_finished({"job", 2, 1});
  return {to_string(database)};
}

Seeds journal_seeds() {
  const std::string path = scratch_file("");
  Journal journal(path, kSeedSearch);
  journal.record({{{"vector", "4"}}, "0a", {.span_us = 2.5, .kernel_us = 2, .bits = "0b"}, 1});
  journal.record({{}, "0c", {.failure = "mismatch", .message = "y[0]"}, 2, true});
  journal.record_winner("0a", 10);
  return {read_file(path)};
}

Seeds result_seeds() {
  return {
      R"({"schema": 1, "device": {"name": "H100"}, "shard": {"index": 1, "count": 1, "job": "0a"},
"results": [{"file": "a.kw", "kernel": "k", "stage": "bench", "status": "pass", "ran_on": "gpu",
"findings": [{"kind": "noise", "message": "high"}], "state": "n=4 T=f16", "timer": "cupti",
"axes": [{"name": "n", "value": 4}, {"name": "T", "value": "f16"}], "sm_clock_mhz": 1980,
"span_us": 2.5, "span_times": {"typical": 2.5, "standard_error": 0.1, "degrees_of_freedom": 9}}]})"};
}

Seeds ptx_seeds() {
  const std::string text = R"(.version 8.0 .target sm_90 .file 1 "k.cu"
.const .f32 c[][2] = {{1e-3, 0f3F800000}}; .global .u64 g = generic(c) + 4;
.func (.param .b32 y) f(.reg .v2 .b16 a) { st.param.b16 [y], a.x; }
.entry k(.param .u64 x) .maxntid 32, 1 { .reg .pred p; .reg .b32 r<3>; .reg .b64 w; .shared .b8 s[8];
.loc 1 2 3, function_name f, inlined_at 1 4 5
ld.param.u64 w, [x]; a: ld.global.nc.v2.b32 {r0, r1}, [w + 0x10]; /* */ call (r2), f, (r0); // f
shfl.sync.bfly.b32 r0|p, %tid.x, 1U << 0b1, 31, -1; @!p bra a; atom.shared.add.f32 r0, [s], r1; }
)";
  const std::string hopper = R"(.version 8.7 .target sm_90a
.entry k(.param .align 64 .b8 m[128]) { .reg .pred p; .reg .b32 r<4>; .reg .b64 w; .shared .b8 s[8];
cvta.param.u64 w, m; mbarrier.try_wait.parity.shared.b64 p, [s], 0;
cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [w, {r0, 1}], [s];
wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {r0, r1}, w, w, p, 1, -1, 0, 1; mov.b32 r2, r0;
wmma.load.a.sync.aligned.row.m16n16k16.s8 {r2, r3}, [w], 32;
mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {r0, r1}, {r2}, {r3}, {r0, r1}; }
)";
  // A fatbin's header, then that of its one image.
  const std::array<std::uint64_t, 10> headers = {0x0010'0001'ba55'ed50, 64 + text.size(),
                                                 0x40'0101'0001, text.size()};
  return {text, hopper,
          std::string(reinterpret_cast<const char*>(headers.data()), sizeof headers) + text};
}

Seeds module_seeds() {
  Seeds seeds = files_below("tests/runtime/foreign", ".ptx");
  // The attribute of an 8-byte parameter.
  seeds.push_back(elf_module(EM_CUDA, SHT_LOPROC, {"\4\x17\x0c\0\0\0\0\0\0\0\0\0\0\0\x20\0", 16}));
  // MessagePack: {"amdhsa.kernels": [{".name": "k", ".vgpr_count": 8}]}.
  std::string metadata = "\x81\256amdhsa.kernels\x91\x82\xa5.name\xa1k\xab.vgpr_count\x08";
  const Elf64_Nhdr note{7, static_cast<Elf64_Word>(metadata.size()), 32};
  metadata.resize((metadata.size() + 3) / 4 * 4);
  seeds.push_back(
      elf_module(EM_AMDGPU, SHT_NOTE, bytes_of(note) + std::string("AMDGPU\0\0", 8) + metadata));
  return seeds;
}

}  // namespace kw::test
