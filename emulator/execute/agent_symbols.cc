#include "emulator/execute/agent_symbols.h"

#include <bit>

#include "emulator/execute/agents.h"
#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

using std::int32_t;
using std::uint32_t;
using std::uint64_t;

Mbarriers& mbarriers_of(Thread* thread) { return thread->cluster->agents().mbarriers(); }
BulkCopies& copies_of(Thread* thread) { return thread->cluster->agents().bulk_copies(); }
TensorCores& cores_of(Thread* thread) { return thread->cluster->agents().tensor_cores(); }

template <class Lambda>
JitSymbol hook(const char* name, Lambda lambda) {
  return {name, reinterpret_cast<const void*>(+lambda)};
}

}  // namespace

std::vector<JitSymbol> agent_symbols() {
  return {
      hook("__kw_mbarrier_init",
           [](Thread* t, uint64_t at, uint32_t count) { mbarriers_of(t).init(*t, at, count); }),
      hook("__kw_mbarrier_invalidate",
           [](Thread* t, uint64_t at) { mbarriers_of(t).invalidate(*t, at); }),
      hook("__kw_mbarrier_expect",
           [](Thread* t, uint64_t at, int32_t bytes) { mbarriers_of(t).expect(*t, at, bytes); }),
      hook("__kw_mbarrier_arrive",
           [](Thread* t, uint64_t at, uint32_t count, uint32_t flags) {
             return mbarriers_of(t).arrive(*t, at, count, flags);
           }),
      hook("__kw_mbarrier_after_copies",
           [](Thread* t, uint64_t at, uint32_t adds_one) {
             mbarriers_of(t).arrive_after_copies(*t, at, adds_one != 0);
           }),
      hook("__kw_mbarrier_test",
           [](Thread* t, uint64_t at, uint32_t parity) -> uint32_t {
             return mbarriers_of(t).test(*t, at, parity) ? 1 : 0;
           }),
      hook("__kw_bulk_copy",
           [](Thread* t, uint32_t form, uint64_t to, uint64_t from, uint32_t bytes,
              const int32_t* corner, uint64_t barrier, uint32_t blocks) {
             copies_of(t).start(
                 *t, {std::bit_cast<BulkForm>(form), to, from, bytes, corner, barrier, blocks});
           }),
      hook("__kw_bulk_commit", [](Thread* t) { copies_of(t).commit(*t); }),
      hook("__kw_bulk_wait",
           [](Thread* t, uint32_t groups_left, uint32_t only_reads) {
             copies_of(t).wait(*t, groups_left, only_reads != 0);
           }),
      hook("__kw_proxy_fence",
           [](Thread* t, Proxies proxies, uint64_t map) {
             t->cluster->agents().proxy_fence(*t, proxies, map);
           }),
      hook("__kw_mma",
           [](Thread* t, uint64_t form, uint32_t* words) {
             cores_of(t).offer(*t, {std::bit_cast<MmaForm>(form), words});
           }),
      hook("__kw_wgmma",
           [](Thread* t, uint64_t form, uint32_t* words, uint64_t a, uint64_t b,
              uint32_t accumulates, int32_t least_tag) {
             return cores_of(t).issue(
                 *t, {std::bit_cast<MmaForm>(form), words, a, b, accumulates != 0}, least_tag);
           }),
      hook("__kw_multiply", [](Thread* t) { cores_of(t).multiply(*t); }),
      hook("__kw_wgmma_fence", [](Thread* t) { cores_of(t).fence(*t); }),
      hook("__kw_wgmma_commit", [](Thread* t) { cores_of(t).commit(*t); }),
      hook("__kw_wgmma_wait",
           [](Thread* t, uint32_t groups_left) { cores_of(t).wait(*t, groups_left); }),
      hook("__kw_register_read",
           [](Thread* t, int32_t tag) { cores_of(t).use_register(*t, tag, /*writes=*/false); }),
      hook("__kw_register_write",
           [](Thread* t, int32_t tag) {
             return cores_of(t).use_register(*t, tag, /*writes=*/true);
           }),
  };
}

}  // namespace kw::emulator
