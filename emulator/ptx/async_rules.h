#pragma once

#include "emulator/ptx/instruction.h"

// The asynchronous forms of instructions whose rules are elsewhere.
namespace kw::emulator::ptx {

/// `cp.async.bulk` and `cp.reduce.async.bulk`.
void copy_bulk(Instruction& in);
/// `cp.async.mbarrier.arrive`.
void arrive_after_copies(Instruction& in);
/// `st.async` and `red.async`.
void store_async(Instruction& in);
/// `fence.proxy`.
void proxy_fence(Instruction& in);

}  // namespace kw::emulator::ptx
