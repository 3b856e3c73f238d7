#include "harness/correctness/golden/vocabulary.h"

#include <algorithm>

#include "support/text.h"

namespace kw::golden {
namespace {

bool starts_with_one_of(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
}

bool is_assembly_with(std::string_view word, std::initializer_list<std::string_view> parts) {
  return word.ends_with('"') &&
         std::ranges::any_of(parts, [&](auto part) { return word.find(part) != word.npos; });
}

}  // namespace

bool is_builtin_type(std::string_view word) {
  if (word.ends_with("_t") || starts_with_one_of(word, {"__half", "__nv_", "__hip_", "_Float"})) {
    return true;
  }
  if (!word.empty() && word.back() >= '1' && word.back() <= '4') word.remove_suffix(1);
  return is_one_of(
      word, {"auto", "void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float",
             "double", "half", "uchar", "ushort", "uint", "ulong", "longlong", "ulonglong"});
}

bool is_qualifier(std::string_view word) {
  return is_one_of(word, {"const", "volatile", "__restrict__", "__restrict"});
}

bool is_attribute(std::string_view word) {
  return is_one_of(
      word, {"__attribute__", "__launch_bounds__", "__cluster_dims__", "__align__", "alignas"});
}

bool starts_expression(std::string_view word) {
  return is_one_of(word,
                   {"return", "else",   "do",       "case",      "goto",   "new",     "delete",
                    "throw",  "sizeof", "operator", "namespace", "public", "private", "protected",
                    "not",    "and",    "or",       "xor",       "if",     "asm"});
}

bool is_barrier_word(std::string_view word) {
  return starts_with_one_of(word, {"__syncthreads", "__syncwarp", "__threadfence",
                                   "__pipeline_wait", "__builtin_amdgcn_s_barrier",
                                   "__builtin_amdgcn_wave_barrier", "__builtin_amdgcn_fence"}) ||
         is_one_of(word, {"sync", "bar", "barrier", "mbarrier", "membar", "fence", "griddepcontrol",
                          "arrive_and_wait", "barrier_arrive", "barrier_wait", "wait_group",
                          "wait_all", "atomic_thread_fence", "cudaGridDependencySynchronize"}) ||
         is_assembly_with(
             word, {"bar.", "barrier", "fence", "griddepcontrol", "cp.async.wait", "s_waitcnt"});
}

bool is_access_word(std::string_view word) {
  return starts_with_one_of(word, {"atomic", "__atomic", "__hip_atomic", "__ld", "__st",
                                   "__builtin_nontemporal", "__pipeline_memcpy"}) ||
         is_one_of(word, {"ld", "ldu", "st", "atom", "red", "cp"}) ||
         is_assembly_with(word, {"ld.", "st.", "atom.", "red.", "cp.async", "prefetch"});
}

}  // namespace kw::golden
