#include <array>

#include "tests/emulator/verdicts.h"

namespace kw {
namespace {

using testing::HasSubstr;

/// Each of these words in a kernel stands for its text.
constexpr auto kAbbreviations = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"INIT", "@first mbarrier.init.shared.b64 [full], 1; bar.sync 0;"},
    {"CREATE", "@first mbarrier.init.shared.b64 [full], 1;"},
    {"RELAXED", "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"},
    {"CLUSTER", "barrier.cluster.arrive; barrier.cluster.wait;"},
    {"EXPECT", "@first mbarrier.arrive.expect_tx.shared.b64 _, [full], 512;"},
    {"LOAD", "@first BULK [tile], [in], 512, [full];"},
    {"BULK", "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"},
    {"WAIT0", "{ again: mbarrier.try_wait.parity.shared.b64 p, [full], 0; @!p bra again; }"},
    {"WAIT1", "{ again: mbarrier.try_wait.parity.shared.b64 p, [full], 1; @!p bra again; }"},
    {"READ", "ld.shared.b32 r0, [mine]; st.global.b32 [own], r0;"},
    {"FILL", "st.shared.v4.b32 [wide], {t, t, t, t};"},
    {"PUBLISH", "fence.proxy.async; bar.sync 0;"},
    {"STORE", "@first cp.async.bulk.global.shared::cta.bulk_group [x], [tile], 512; COMMIT"},
    {"COMMIT", "cp.async.bulk.commit_group;"},
    {"DRAIN", "cp.async.bulk.wait_group 0;"},
    {"FEED",
     "ld.shared.b32 r1, [mine]; add.u64 w, matrix, 64; FENCE "
     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
     "{d0, d1, d2, d3}, {r1, r1, r1, r1}, w, 0, 1, 1, 0; wgmma.commit_group.sync.aligned;"},
    {"FENCE", "wgmma.fence.sync.aligned;"},
    {"WGMMA",
     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, matrix, matrix, 0, 1, 1, "
     "0, 0; wgmma.commit_group.sync.aligned;"},
    {"RETIRE", "wgmma.wait_group.sync.aligned 0;"},
    {"MAP",
     "mad.wide.u32 w, t, 4, y; st.global.b32 [w], 0; bar.sync 0;"
     "@first tensormap.replace.tile.global_address.global.b1024.b64 [y], in;"
     "@first tensormap.replace.tile.elemtype.global.b1024.b32 [y], 2;"
     "@first tensormap.replace.tile.global_dim.global.b1024.b32 [y], 0, 100;"
     "@first tensormap.replace.tile.box_dim.global.b1024.b32 [y], 0, 128;"
     "@first tensormap.replace.tile.element_stride.global.b1024.b32 [y], 0, 1;"
     "fence.proxy.tensormap::generic.release.gpu;"},
    {"ACQUIRE", "fence.proxy.tensormap::generic.acquire.gpu [y], 128;"},
    {"BOX", "@first cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"},
});

std::string async_module(std::string body) {
  for (const auto& [word, text] : kAbbreviations) {
    for (std::size_t at = 0; (at = body.find(word, at)) != std::string::npos;) {
      body.replace(at, word.size(), text);
    }
  }
  return R"(.version 8.7 .target sm_90a .address_size 64
    .entry k(.param .u64 px, .param .u64 py, .param .u64 pin) {
    .reg .b64 x, y, in, own, matrix, w; .reg .b32 t, b, mine, wide, r<3>, d<4>; .reg .pred p, first;
    .shared .align 128 .b8 tile[2048]; .shared .b64 full;
    ld.param.u64 x, [px]; ld.param.u64 y, [py]; ld.param.u64 in, [pin];
    mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; setp.eq.u32 first, t, 0;
    mad.lo.u32 r0, b, 128, t; mad.wide.u32 own, r0, 4, x;
    mov.u32 r0, tile; mad.lo.u32 mine, t, 4, r0; mad.lo.u32 wide, t, 16, r0;
    bfe.u32 r0, r0, 4, 14; mov.b64 matrix, {r0, 16}; or.b64 matrix, matrix, 0x80000;
    )" + body +
         "\n}\n";
}

struct AsyncCase {
  const char* name;
  /// What the checkers say, or a part of it.
  const char* complaint;
  const char* body;
  std::uint32_t blocks = 1;
};

void PrintTo(const AsyncCase& test, std::ostream* out) { *out << test.name; }

class Async : public testing::TestWithParam<AsyncCase> {};

TEST_P(Async, GetsItsVerdict) {
  const AsyncCase& test = GetParam();
  const CheckReport report =
      Emulated("sm_90", async_module(test.body)).check({shape(test.blocks, 128, test.blocks)});
  EXPECT_THAT(verdict_of(report) + ": " + messages_of(report), HasSubstr(test.complaint));
}

const AsyncCase kAsyncCases[] = {
    {"Load", "clean", "INIT EXPECT LOAD WAIT0 READ"},
    {"OneWaitsForAll", "clean", "INIT EXPECT LOAD @!first bra on; WAIT0 on: bar.sync 0; READ"},
    {"OneWaitsForItself", "may still be in flight",
     "INIT EXPECT LOAD @!first bra on; WAIT0 on: READ"},
    {"WrongParity", "may still be in flight",
     "INIT EXPECT LOAD WAIT1 bar.sync 0; READ bar.sync 0; WAIT0"},
    {"WrongParityIsNamed", "check the wait at module.ptx:11: with parity 1 it passed at once",
     "INIT EXPECT LOAD\nWAIT1\nREAD"},
    {"WrongParityBeforeAnArrival", "check the wait at module.ptx:11",
     "INIT EXPECT LOAD\nWAIT1\nEXPECT"},
    {"WrongParityOfALaterPhase", "module.ptx:11: with parity 0 it passed after phase 0",
     "INIT EXPECT LOAD WAIT0 bar.sync 0; EXPECT LOAD\nWAIT0\nREAD"},
    {"EveryStuckWaitIsNamed", "bytes\nat module.ptx:11", "INIT @!first bra on; WAIT0 on:\nWAIT0"},
    {"WaitWithNoLoop", "may still be in flight",
     "INIT EXPECT LOAD bar.sync 0; mbarrier.try_wait.parity.shared.b64 p, [full], 0; READ WAIT0"},
    {"TooFewBytes", "phase 0 lacks 0 of 1 arrivals and 256 bytes",
     "INIT EXPECT @first BULK [tile], [in], 256, [full]; WAIT0"},
    {"TooManyBytes", "expects 512 more bytes",
     "INIT EXPECT @first BULK [tile], [in], 1024, [full]; WAIT0"},
    {"NoBytesExpected", "expects 0 more bytes",
     "INIT LOAD @first mbarrier.arrive.shared.b64 _, [full]; WAIT0"},
    {"PhaseOverrun", "no wait shows that it has completed", "INIT EXPECT LOAD EXPECT"},
    {"NoInit", "before mbarrier.init", "EXPECT"},
    {"InitNotPublished", "race", "@first mbarrier.init.shared.b64 [full], 1; EXPECT LOAD WAIT0"},
    {"InitFence", "clean", "CREATE fence.mbarrier_init.release.cluster; RELAXED EXPECT LOAD WAIT0",
     2},
    {"NoInitFence", "race: ", "CREATE RELAXED EXPECT LOAD WAIT0", 2},
    {"ShuffleForInitFence", "nothing publishes the mbarrier",
     "setp.ge.u32 p, t, 32; @p exit; CREATE shfl.sync.idx.b32 r0, t, 0, 31, -1; WAIT1"},
    {"InitFenceOrdersNoData",
     "race: ", "FILL CREATE fence.mbarrier_init.release.cluster; RELAXED READ", 2},
    {"AcquireFenceReleasesNothing", "race: ", "FILL fence.acquire.cluster; RELAXED READ", 2},
    {"ReleaseFenceDoes", "clean", "FILL fence.release.cluster; RELAXED READ", 2},
    {"LoadAtExit", "copy_in_flight", "INIT EXPECT LOAD"},
    {"Refill", "clean", "INIT EXPECT LOAD WAIT0 READ bar.sync 0; EXPECT LOAD WAIT1 READ"},
    {"RefillWhileRead", "race", "INIT EXPECT LOAD WAIT0 bar.sync 0; READ EXPECT LOAD WAIT1"},
    {"LoadOverUnfencedWrites", "no proxy fence", "FILL INIT EXPECT LOAD WAIT0"},
    {"OddSize", "misaligned", "INIT @first BULK [tile], [in], 24, [full];"},
    {"LoadBeyondTile", "out_of_bounds", "INIT @first BULK [tile], [in], 4096, [full];"},
    {"ArrivalsOrderWrites", "clean",
     "@first mbarrier.init.shared.b64 [full], 128; bar.sync 0; FILL "
     "mbarrier.arrive.shared.b64 _, [full]; WAIT0 READ"},
    {"RelaxedArrivalsDoNot", "race",
     "@first mbarrier.init.shared.b64 [full], 128; bar.sync 0; FILL "
     "mbarrier.arrive.relaxed.cta.shared.b64 _, [full]; WAIT0 READ"},
    {"SmallCopiesArrive", "clean",
     "@first mbarrier.init.shared.b64 [full], 128; bar.sync 0; cp.async.cg.shared.global [wide], "
     "[in], 16; cp.async.mbarrier.arrive.noinc.shared.b64 [full]; WAIT0 READ"},

    {"Store", "clean", "FILL PUBLISH STORE DRAIN bar.sync 0; FILL ld.global.b32 r0, [own];"},
    {"FenceAfterBarrier", "clean", "FILL bar.sync 0; @first fence.proxy.async; STORE DRAIN"},
    {"OneFenceBeforeBarrier", "no proxy fence",
     "FILL @first fence.proxy.async; bar.sync 0; STORE DRAIN"},
    {"FenceForOtherSpace", "no proxy fence",
     "FILL fence.proxy.async.global; bar.sync 0; STORE DRAIN"},
    {"StoreWithNoBarrier", "race", "FILL fence.proxy.async; STORE DRAIN"},
    {"SourceRefilled", "refilled while the copy", "FILL PUBLISH STORE DRAIN FILL"},
    {"OnlyReadsAwaited", "does not wait for the write",
     "FILL PUBLISH STORE cp.async.bulk.wait_group.read 0; bar.sync 0; ld.global.b32 r0, [own];"},
    {"StoreAtExit", "copy_in_flight", "FILL PUBLISH STORE cp.async.bulk.wait_group 1;"},
    {"AWarpStoresOnce", "clean", "FILL PUBLISH setp.lt.u32 first, t, 32; STORE DRAIN"},
    {"TwoWarpsStore", "race", "FILL PUBLISH setp.lt.u32 first, t, 64; STORE DRAIN"},

    {"Map", "clean", "INIT MAP ACQUIRE EXPECT BOX [tile], [y, {0}], [full]; WAIT0 READ"},
    {"MapNotAcquired", "fence.proxy.tensormap",
     "INIT MAP EXPECT BOX [tile], [y, {0}], [full]; WAIT0"},
    {"BoxMisaligned", "not a multiple of 16", "INIT MAP ACQUIRE BOX [tile], [y, {1}], [full];"},
    {"TileMisaligned", "alignment of 128", "INIT MAP ACQUIRE BOX [tile + 64], [y, {0}], [full];"},

    {"Multicast", "clean",
     "INIT EXPECT CLUSTER setp.eq.and.u32 p, b, 0, first; "
     "@p BULK.multicast::cluster [tile], [in], 512, [full], 3; WAIT0 READ",
     2},
    {"MulticastOverReads", "race",
     "FILL PUBLISH INIT EXPECT CLUSTER READ setp.eq.and.u32 p, b, 0, first; "
     "@p BULK.multicast::cluster [tile], [in], 512, [full], 3; WAIT0",
     2},
    {"RemoteStores", "clean",
     "INIT EXPECT CLUSTER xor.b32 r2, b, 1; mapa.shared::cluster.u32 r0, mine, r2; "
     "mapa.shared::cluster.u32 r1, full, r2; "
     "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [r0], t, [r1]; WAIT0 READ",
     2},
    {"RemoteArrivalAtExit", "race",
     "INIT CLUSTER xor.b32 r2, b, 1; mapa.shared::cluster.u32 r1, full, r2; "
     "@first mbarrier.arrive.shared::cluster.b64 _, [r1];",
     2},

    {"Product", "clean", "FILL PUBLISH FENCE WGMMA mov.b32 r0, d0; RETIRE st.b32 [own], r0; FILL"},
    {"RefillAfterProductOfRegisters", "clean", "FILL PUBLISH INIT FEED RETIRE EXPECT LOAD WAIT0"},
    {"RefillBeforeProductOfRegisters", "race: ", "FILL PUBLISH INIT FEED EXPECT LOAD RETIRE WAIT0"},
    {"RefillAfterLaterRead", "race: ", "FILL PUBLISH INIT FEED RETIRE READ EXPECT LOAD WAIT0"},
    {"ProductOfUnfencedTile", "no proxy fence", "FILL bar.sync 0; FENCE WGMMA RETIRE"},
    {"TileRefilled", "while wgmma may still read",
     "FILL PUBLISH FENCE WGMMA bar.sync 0; FILL RETIRE"},
    {"AccumulatorRead", "read while wgmma owns",
     "FILL PUBLISH FENCE WGMMA mov.b32 r0, d2; st.b32 [own], r0; RETIRE"},
    {"AccumulatorPacked", "clean",
     "FILL PUBLISH FENCE WGMMA mov.b64 w, {d0, d1}; mov.b64 {d0, d1}, w; RETIRE st.b32 [own], d1;"},
    {"PackedAccumulatorRead", "read while wgmma owns",
     "FILL PUBLISH FENCE WGMMA mov.b64 w, {t, d1}; add.u64 w, w, 1; RETIRE"},
    {"AccumulatorWritten", "written while wgmma owns",
     "FILL PUBLISH FENCE WGMMA mov.b32 d1, 0; RETIRE"},
    {"NoFirstFence", "no wgmma.fence", "FILL PUBLISH WGMMA RETIRE"},
    {"NoSecondFence", "no wgmma.fence",
     "FILL PUBLISH FENCE WGMMA RETIRE add.f32 d0, d0, d1; WGMMA RETIRE"},
    {"AWarpSkipsTheProduct", "deadlock",
     "FILL PUBLISH setp.ge.u32 p, t, 96; @p exit; FENCE WGMMA RETIRE"},
    {"ALaneSkipsTheProduct", "lane 0 takes no part",
     "@first exit; mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {d0, d1}, {t}, {t}, {0, 0};"},
};

INSTANTIATE_TEST_SUITE_P(Emulator, Async, testing::ValuesIn(kAsyncCases),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw
