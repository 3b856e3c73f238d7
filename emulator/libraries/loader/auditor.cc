// The dynamic loader calls this library (see rtld-audit(7)) in each process of a sanitized program.
// It has our libraries loaded in place of the vendors', whatever path the program names. And it
// notes the PTX and the lines of what NVRTC compiles, which the code itself does not tell.
//
// It lives in a namespace of its own, with its own C library, so it keeps to plain system calls.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "emulator/hosting/run_folder.h"

namespace kw::hosting {
namespace {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Empty unless we stand in for that library.
std::string_view replacement_for(std::string_view name) {
  if (name.starts_with("libcuda.so")) return "libcuda.so.1";
  if (name.starts_with("libcudart.so.12")) return "libcudart.so.12";
  if (name == "libcudart.so" || name.starts_with("libcudart.so.13")) return "libcudart.so.13";
  for (const std::string_view ours : {"libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7",
                                      "libhiprtc.so.5", "libhiprtc.so.6", "libhiprtc.so.7"}) {
    if (name.starts_with(ours) || (ours.ends_with('7') && name == ours.substr(0, ours.size() - 2)))
      return ours;
  }
  return "";
}

void note_origin(std::string_view code, std::string_view origin) {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr || code.empty() || origin.empty()) return;
  const std::string path = folder + origin_file(code);
  const std::string draft = path + "." + std::to_string(syscall(SYS_gettid));
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const bool written = write(file, origin.data(), origin.size()) == std::ssize(origin);
  close(file);
  if (written) std::rename(draft.c_str(), path.c_str());
}

struct Compiler {
  const link_map* object = nullptr;

  template <class... Arguments>
  int call(const std::string& name, Arguments... arguments) const {
    void* library = dlmopen(LM_ID_BASE, object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name.c_str()))(arguments...);
  }

  /// `getter` is such as "nvrtcGetPTX".
  std::string product(const std::string& getter, void* program) const {
    std::size_t bytes = 0;
    if (call(getter + "Size", program, &bytes) != 0 || bytes == 0) return "";
    std::string code(bytes, '\0');
    return call(getter, program, code.data()) == 0 ? code : "";
  }
};

Compiler nvrtc;
int (*real_nvrtc_compile)(void*, int, const char* const*) = nullptr;

std::string ptx_of(void* program) { return nvrtc.product("nvrtcGetPTX", program).c_str(); }

/// The program gets just what it asked for. Unless that has source lines, it is first compiled with
/// them, for our findings.
int compile_with_nvrtc(void* program, int count, const char* const* options) {
  if (count < 0 || (count > 0 && options == nullptr))
    return real_nvrtc_compile(program, count, options);
  std::vector<const char*> with_lines(options, options + count);
  bool has_lines = false;
  for (const std::string_view option : with_lines) {
    has_lines |= option == "-G" || option.ends_with("-lineinfo") ||
                 option.ends_with("-generate-line-info") || option.ends_with("-device-debug");
  }
  with_lines.push_back("-lineinfo");
  std::string origin;
  if (!has_lines && real_nvrtc_compile(program, count + 1, with_lines.data()) == 0)
    origin = ptx_of(program);
  const int status = real_nvrtc_compile(program, count, options);
  if (status != 0) return status;
  const std::string ptx = ptx_of(program);
  note_origin(ptx, origin);
  note_origin(nvrtc.product("nvrtcGetCUBIN", program), origin.empty() ? ptx : origin);
  return 0;
}

}  // namespace
}  // namespace kw::hosting

extern "C" {

unsigned la_version(unsigned version) { return std::min<unsigned>(version, LAV_CURRENT); }

char* la_objsearch(const char* name, std::uintptr_t* /*cookie*/, unsigned flag) {
  using namespace kw::hosting;
  const std::string_view ours = replacement_for(file_name(name));
  if (flag != LA_SER_ORIG || ours.empty()) return const_cast<char*>(name);
  static auto* const paths = new std::map<std::string_view, std::string>;
  Dl_info self{};
  dladdr(static_cast<const void*>(&paths), &self);
  const std::string_view path = self.dli_fname;
  const std::string folder(path.substr(0, path.rfind('/') + 1));
  return paths->try_emplace(ours, folder + std::string(ours)).first->second.data();
}

// glibc's names for the parameters are reserved.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
unsigned la_objopen(link_map* object, Lmid_t /*space*/, std::uintptr_t* /*cookie*/) {
  const std::string_view name = kw::hosting::file_name(object->l_name);
  return name.starts_with("libnvrtc") ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, std::uintptr_t* /*from*/,
                            std::uintptr_t* to, unsigned* flags, const char* name) {
  using namespace kw::hosting;
  *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
  if (std::string_view(name) != "nvrtcCompileProgram") return symbol->st_value;
  // An object's cookie starts as its link map.
  nvrtc.object = std::bit_cast<const link_map*>(*to);
  real_nvrtc_compile = reinterpret_cast<decltype(real_nvrtc_compile)>(symbol->st_value);  // NOLINT
  return reinterpret_cast<std::uintptr_t>(compile_with_nvrtc);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // extern "C"
