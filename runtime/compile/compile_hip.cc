#include "runtime/compile/compile_hip.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include "runtime/compile/hiprtc.h"
#include "runtime/foreign/stand_ins.h"

namespace kw::foreign {
namespace {

std::string compile_with_hiprtc(const Rtc& hiprtc, const SourceTree& tree, const Target& target,
                                const std::vector<std::string>& vendor_folders) {
  const CompilerFolder folder;
  std::vector<std::string> options = tree.write(folder, Keep::device_code);
  const StandIns stand_ins = write_stand_ins(tree, folder, StandardLibrary::stand_in);
  options.push_back("-I" + stand_ins.first_folder);
  for (const std::string& vendor : vendor_folders) options.push_back("-I" + vendor);
  options.push_back("-I" + stand_ins.last_folder);
  options.insert(options.end(), {"--gpu-architecture=" + target.arch, "-std=c++20", "-O3", "-w",
                                 "-DHIP_ENABLE_WARP_SYNC_BUILTINS"});
  return tree.compile(folder, [&](const std::string& source) {
    RtcOutput output = hiprtc.compile(stand_ins.prologue + source, options, "kernel.hip");
    output.log = folder.without_path(std::move(output.log));
    return cache_entry(std::move(output));
  });
}

/// Throws `error` again, as UnavailableError if a header that is not there may be to blame.
[[noreturn]] void explain_rejection(const InputError& error, const SourceTree& tree,
                                    const std::vector<std::string>& vendor_folders) {
  const std::string_view log = error.what();
  std::string missing;
  for (const std::string& header : library_headers(tree)) {
    const auto has_it = [&](const std::string& folder) {
      return llvm::sys::fs::exists(llvm::Twine(folder) + "/" + header);
    };
    if (std::ranges::none_of(vendor_folders, has_it))
      missing += fmt::format("{}<{}>", missing.empty() ? "" : ", ", header);
  }
  if (!lacks_declaration(log)) missing.clear();
  if (log.find("namespace 'std'") != log.npos) {
    missing += missing.empty() ? "the whole standard library" : " and the whole standard library";
  }
  if (missing.empty()) throw error;
  throw UnavailableError(
      fmt::format("the source may need {}, which hipRTC does not have\n{}", missing, log));
}

}  // namespace

CachedBytes compile_hip_file(const Program& program) {
  const Target& target = program.target;
  const SourceTree tree(program);
  const std::string path = find_hiprtc();
  const std::string build = file_fingerprint(path);
  const std::vector<std::string> folders = vendor_include_folders(path, "hip/hip_runtime.h");
  std::vector<std::string_view> key = tree.identity();
  for (const std::string_view part : stand_ins_identity()) key.push_back(part);
  key.insert(key.end(), {target.arch, build});
  key.insert(key.end(), folders.begin(), folders.end());
  return cached(key, [&] {
    const Rtc& hiprtc = load_hiprtc(path);
    hiprtc.require_architecture(target.arch);
    try {
      return compile_with_hiprtc(hiprtc, tree, target, folders);
    } catch (const InputError& error) {
      explain_rejection(error, tree, folders);
    }
  });
}

}  // namespace kw::foreign
