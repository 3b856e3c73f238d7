#include "emulator/translate/compile.h"

#include "emulator/translate/clang.h"
#include "emulator/translate/translate.h"
#include "emulator/unsupported.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/disk_cache.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/foreign/bind.h"
#include "runtime/foreign/stand_ins.h"

namespace kw::emulator {

Binary compile_for_host(std::string_view source, const Target& target) {
  static const std::string host = host_codegen_identity(HostCodegen::native);
  const Clang clang(target);
  std::vector<std::string_view> key = clang.identity();
  key.insert(key.end(), {"emulator " KW_EMULATOR_REVISION, host, source});
  CachedBytes object =
      cached(key, [&] { return translate_bitcode(clang.compile(source), target.dialect); });
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

Binary compile_foreign_for_host(const Program& program, const Target& target) {
  if (program.foreign->is_compiled()) {
    // A mistake in a launch shows even so.
    foreign::bind_launches(program,
                           foreign::read_entries(compile_program(program, /*ptx=*/true).binary));
    unsupported("PTX and cubins; they need an NVIDIA GPU, or give the source");
  }
  const std::string host = host_codegen_identity(HostCodegen::native);
  const Clang clang(target);
  const foreign::SourceTree tree(program);
  std::vector<std::string_view> key = clang.identity();
  for (const auto& parts : {tree.identity(), foreign::stand_ins_identity()})
    key.insert(key.end(), parts.begin(), parts.end());
  key.insert(key.end(), {"emulator " KW_EMULATOR_REVISION, host});
  for (const Launch& launch : program.launches) key.emplace_back(launch.kernel);
  CachedBytes object = cached(key, [&] {
    return translate_bitcode(clang.compile(tree), target.dialect,
                             [&](std::span<const std::string> symbols) {
                               return foreign::symbols_to_keep(program, symbols);
                             });
  });
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

}  // namespace kw::emulator
