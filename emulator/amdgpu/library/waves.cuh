// Operations across the lanes of a wave. All act among the lanes that are active.
#pragma once

#include "emulator/amdgpu/library/hooks.cuh"

KW_LOCAL int own_lane() { return __kw_register(Register::lane); }
KW_LOCAL u64 lanes_below() { return (u64{1} << own_lane()) - 1; }

KW_LOCAL u64 ballot(bool vote) {
  return __kw_warp(__kw_thread(), WarpOp::ballot, Lanes::converged, 0, vote, 0);
}

template <class T>
KW_LOCAL T shuffle(T value, u32 source) {
  return bits_as<T>(
      __kw_warp(__kw_thread(), WarpOp::shuffle, Lanes::converged, 0, bits_as<u64>(value), source));
}

/// For the instructions that define their result where the source is absent or inactive.
KW_LOCAL int shuffle_or(int value, int source, int otherwise) {
  const u64 active = ballot(true);
  const bool present = source >= 0 && (active >> source & 1) != 0;
  const int theirs = shuffle(value, present ? source : own_lane());
  return present ? theirs : otherwise;
}

/// The mask of a `_sync` function must be the active lanes that give it.
KW_EXPORT void __kw_check_mask(u64 mask) {
  __kw_warp(__kw_thread(), WarpOp::ballot, Lanes::matched,
            mask & ~u64{0} >> (64 - __kw_wave_width()), 0, 0);
}

KW_EXPORT u32 amdgcn_wavefrontsize() { return __kw_wave_width(); }
KW_EXPORT void amdgcn_wave_barrier() {
  __kw_warp(__kw_thread(), WarpOp::sync, Lanes::converged, 0, 0, 0);
}
KW_EXPORT u32 amdgcn_mbcnt_lo(u32 mask, u32 base) {
  return __builtin_popcount(mask & lanes_below()) + base;
}
KW_EXPORT u32 amdgcn_mbcnt_hi(u32 mask, u32 base) {
  return __builtin_popcount(mask & lanes_below() >> 32) + base;
}
KW_EXPORT u32 __ockl_lane_u32() { return own_lane(); }
KW_EXPORT u32 __ockl_activelane_u32() { return __builtin_popcountll(ballot(true) & lanes_below()); }

KW_EXPORT u64 amdgcn_ballot_i64(bool vote) { return ballot(vote); }
KW_EXPORT u32 amdgcn_ballot_i32(bool vote) { return ballot(vote); }
KW_EXPORT bool __ockl_wfany_i32(int vote) { return ballot(vote != 0) != 0; }
KW_EXPORT bool __ockl_wfall_i32(int vote) { return ballot(vote == 0) == 0; }

KW_EXPORT int amdgcn_ds_bpermute(u32 address, int value) { return shuffle(value, address >> 2); }

/// Each lane sends. Of several that send to one, the highest wins; one that gets nothing has 0.
KW_EXPORT int amdgcn_ds_permute(u32 address, int value) {
  u64 senders = ballot(true);
  for (u32 bit = 1; bit < __kw_wave_width(); bit *= 2) {
    const u64 with_bit = ballot((address >> 2 & bit) != 0);
    senders &= (own_lane() & bit) != 0 ? with_bit : ~with_bit;
  }
  return shuffle_or(value, senders == 0 ? -1 : 63 - __builtin_clzll(senders), 0);
}

KW_EXPORT int amdgcn_readlane_i32(int value, u32 lane) { return shuffle(value, lane); }
KW_EXPORT int amdgcn_readfirstlane_i32(int value) {
  return shuffle(value, __builtin_ctzll(ballot(true)));
}

/// A lane's source under a data-parallel primitive, or -1. Rows are 16 lanes.
KW_LOCAL int dpp_source(int lane, int pattern) {
  const int width = __kw_wave_width(), row = lane & -16, at = lane & 15, n = pattern & 15;
  if (pattern < 0x100) return (lane & -4) + (pattern >> lane % 4 * 2 & 3);
  if (pattern < 0x110) return at + n < 16 ? lane + n : -1;
  if (pattern < 0x120) return at >= n ? lane - n : -1;
  if (pattern < 0x130) return row + ((at - n) & 15);
  if (pattern == 0x130) return lane + 1 < width ? lane + 1 : -1;
  if (pattern == 0x134) return (lane + 1) % width;
  if (pattern == 0x138) return lane - 1;
  if (pattern == 0x13c) return (lane + width - 1) % width;
  if (pattern == 0x140) return lane ^ 15;
  if (pattern == 0x141) return lane ^ 7;
  if (pattern == 0x142) return row - 1;
  if (pattern == 0x143) return lane >= 32 ? 31 : -1;
  return pattern < 0x160 ? row + n : lane ^ n;
}

KW_EXPORT int amdgcn_update_dpp_i32(int old, int value, int pattern, int rows, int banks,
                                    bool zero) {
  const int lane = own_lane();
  const int moved = shuffle_or(value, dpp_source(lane, pattern), zero ? 0 : old);
  return (rows >> lane / 16 & banks >> lane % 16 / 4 & 1) != 0 ? moved : old;
}

KW_EXPORT int amdgcn_ds_swizzle(int value, int pattern) {
  const int lane = own_lane();
  const int masked = (((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31;
  return shuffle_or(value, pattern >> 15 ? dpp_source(lane, pattern & 0xff) : (lane & 32) + masked,
                    0);
}
