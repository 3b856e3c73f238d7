#pragma once

// The numbers that emulated code and the emulator's host side agree on. Both compile this file, so
// it includes nothing.
namespace kw::emulator {

enum class Register : unsigned {
  thread_x,
  thread_y,
  thread_z,
  lane,
  warp,
  // From here on, a block's threads all see the same value.
  block_x,
  block_y,
  block_z,
  block_dim_x,
  block_dim_y,
  block_dim_z,
  grid_dim_x,
  grid_dim_y,
  grid_dim_z,
  cluster_x,
  cluster_y,
  cluster_z,
  cluster_count_x,
  cluster_count_y,
  cluster_count_z,
  block_in_cluster_x,
  block_in_cluster_y,
  block_in_cluster_z,
  cluster_dim_x,
  cluster_dim_y,
  cluster_dim_z,
  cluster_rank,
  cluster_blocks,
  dynamic_shared_bytes,
  sm,
  sm_count,
  count,
};

/// A block's shared memory lies in a window of its own, with addresses of this many bits.
inline constexpr int kSharedWindowBits = 24;

/// `match` gives the lanes whose value is the same. Those after it reduce signed 64-bit values.
enum class WarpOp : unsigned {
  sync,
  shuffle,
  ballot,
  match,
  add,
  bit_and,
  bit_or,
  bit_xor,
  min,
  max
};

/// Which lanes take part in a warp operation: those that its mask names, or those that are at it
/// when no lane of the warp can go further. HIP's masks must match the second kind.
enum class Lanes : unsigned { named, converged, matched };

enum class Scope : unsigned { block, cluster, device, system };

/// What a generic address can point into. Remote shared memory is that of another block.
enum class Memory : unsigned char { global, constant, local, shared, remote_shared };

enum class Arithmetic : unsigned char {
  convert,
  /// To a whole number in a float type.
  round,
  add,
  sub,
  mul,
  fma,
  div,
  rcp,
  sqrt,
  rsqrt,
  min,
  max,
  abs,
  neg,
  ex2,
  lg2,
  sin,
  cos,
  tanh,
};

enum class Number : unsigned char {
  u8,
  u16,
  u32,
  u64,
  s8,
  s16,
  s32,
  s64,
  e4m3,
  e5m2,
  f16,
  bf16,
  f32,
  f64,
};

constexpr bool is_float(Number type) { return type >= Number::e4m3; }
constexpr bool is_signed(Number type) { return type >= Number::s8 && type <= Number::s64; }

/// Nearest even, toward zero, toward minus infinity, toward plus infinity.
enum class Rounding : unsigned char { rn, rz, rm, rp };

inline constexpr unsigned kFlushSubnormals = 1;
inline constexpr unsigned kSaturate = 2;
inline constexpr unsigned kSaturateFinite = 4;
inline constexpr unsigned kPropagateNan = 8;
inline constexpr unsigned kRelu = 16;
/// PTX's `.approx`. With the first flag below it is `div.full`, and with the second one of AMD's.
inline constexpr unsigned kApproximate = 32;
inline constexpr unsigned kFullRange = 64;
inline constexpr unsigned kOneUlp = 128;

/// One scalar operation that the host's instructions do not offer. It travels as 64 bits.
struct NumericOp {
  Arithmetic arithmetic;
  Number result;
  Number source;
  Rounding rounding;
  unsigned flags;
};

}  // namespace kw::emulator
