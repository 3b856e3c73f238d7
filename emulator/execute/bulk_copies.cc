#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <cstring>

#include "emulator/execute/agents.h"
#include "emulator/execute/cluster.h"
#include "emulator/execute/numeric.h"

namespace kw::emulator {
namespace {

/// What an H100 puts in each 16 bits of an element outside the tensor.
constexpr std::uint64_t kNanFill = 0x7ff7'7ff7'7ff7'7ff7;

Number number_of(TensorElement element) {
  constexpr std::array kNumbers = {Number::u8,   Number::u16, Number::u32, Number::s32, Number::u64,
                                   Number::s64,  Number::f16, Number::f32, Number::f32, Number::f64,
                                   Number::bf16, Number::f32, Number::f32};
  return kNumbers.at(static_cast<std::size_t>(element));
}

template <class Bits>
Bits reduced_element(BulkForm form, Bits old, Bits given) {
  const CopyOp op = form.op;
  if (is_float(form.type)) {
    const Arithmetic arithmetic = op == CopyOp::add   ? Arithmetic::add
                                  : op == CopyOp::min ? Arithmetic::min
                                                      : Arithmetic::max;
    const unsigned flags = form.flushes ? kFlushSubnormals : 0;
    return evaluate({arithmetic, form.type, form.type, Rounding::rn, flags}, old, given, 0);
  }
  using Signed = std::make_signed_t<Bits>;
  const bool is_less =
      is_signed(form.type) ? static_cast<Signed>(old) < static_cast<Signed>(given) : old < given;
  switch (op) {
    case CopyOp::copy:
      return given;
    case CopyOp::add:
      return old + given;
    case CopyOp::min:
      return is_less ? old : given;
    case CopyOp::max:
      return is_less ? given : old;
    case CopyOp::inc:
      return old >= given ? 0 : old + 1;
    case CopyOp::dec:
      return old == 0 || old > given ? given : old - 1;
    case CopyOp::bit_and:
      return old & given;
    case CopyOp::bit_or:
      return old | given;
    case CopyOp::bit_xor:
      break;
  }
  return old ^ given;
}

template <class Bits>
void reduce_piece(BulkForm form, const Transfer::Piece& piece) {
  for (std::size_t offset = 0; offset < piece.bytes; offset += sizeof(Bits)) {
    Bits given = 0;
    std::memcpy(&given, piece.from + offset, sizeof(given));
    const std::atomic_ref<Bits> cell(*reinterpret_cast<Bits*>(piece.to + offset));
    Bits old = cell.load();
    while (!cell.compare_exchange_weak(old, reduced_element(form, old, given))) {
    }
  }
}

std::size_t bytes_of_number(Number type) {
  if (!is_float(type)) return std::size_t{1} << static_cast<int>(type) % 4;
  return type == Number::f64 ? 8 : type == Number::f32 ? 4 : 2;
}

/// To nearest even.
void round_piece_to_tf32(const Transfer::Piece& piece) {
  for (std::size_t offset = 0; offset < piece.bytes; offset += sizeof(float)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, piece.to + offset, sizeof(bits));
    const bool is_nan = (bits & 0x7fff'ffff) > 0x7f80'0000;
    bits = (is_nan ? 0x7fff'ffff : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
    std::memcpy(piece.to + offset, &bits, sizeof(bits));
  }
}

std::byte* memory_of(std::uint64_t address) { return std::bit_cast<std::byte*>(address); }

}  // namespace

std::int64_t Transfer::bytes() const {
  std::int64_t total = 0;
  for (const Piece& piece : pieces) total += piece.bytes + piece.filled;
  return total;
}

void Transfer::land() const {
  for (const Piece& piece : pieces) {
    if (form.op == CopyOp::copy) {
      if (piece.bytes != 0) std::memmove(piece.to, piece.from, piece.bytes);
      if (piece.filled != 0) fill_pattern(piece.to + piece.bytes, piece.filled, fill);
      if (rounds_to_tf32) round_piece_to_tf32(piece);
      continue;
    }
    const std::size_t width = bytes_of_number(form.type);
    (width == 1   ? reduce_piece<std::uint8_t>
     : width == 2 ? reduce_piece<std::uint16_t>
     : width == 4 ? reduce_piece<std::uint32_t>
                  : reduce_piece<std::uint64_t>)(form, piece);
  }
}

/// CUTLASS has all lanes of a warp issue one and the same store, which then counts once.
bool BulkCopies::repeats_warps_store(const Thread& thread, const Request& request) {
  if (!request.form.to_global || request.form.op != CopyOp::copy) return false;
  // A tensor map in a parameter has an address of its own in each thread.
  const bool is_own = request.to - thread.locals < thread.locals_bytes;
  std::vector<std::uint64_t> key = {std::bit_cast<std::uint64_t>(thread.warp), thread.site,
                                    request.to - (is_own ? thread.locals : 0), request.from,
                                    request.bytes};
  key.insert(key.end(), request.corner, request.corner + request.form.axes);
  key.insert(key.end(), thread.loops.begin(),
             thread.loops.begin() + agents_.cluster().grid().kernel.sites[thread.site].loop_depth);
  LaneMask& lanes = stores_[key];
  const bool repeats = lanes != 0 && (lanes & thread.lane_bit()) == 0;
  lanes = (repeats ? lanes : 0) | thread.lane_bit();
  return repeats;
}

void BulkCopies::start(Thread& thread, const Request& request) {
  if (repeats_warps_store(thread, request)) return;
  if (!request.form.multicasts) return start_one(thread, request);
  Cluster& cluster = agents_.cluster();
  for (std::uint32_t ranks = request.blocks; ranks != 0; ranks &= ranks - 1) {
    Request one = request;
    one.to = cluster.memory().map_shared(thread, request.to, std::countr_zero(ranks));
    one.barrier = cluster.memory().map_shared(thread, request.barrier, std::countr_zero(ranks));
    start_one(thread, one);
  }
}

void BulkCopies::start_one(Thread& thread, const Request& request) {
  const BulkForm form = request.form;
  next_ = {.issuer = &thread, .site = thread.site, .form = form};
  form.axes == 0 ? cut_range(thread, request) : cut_box(thread, request);

  const bool reduces = form.op != CopyOp::copy;
  const Agent::Kind kind = reduces               ? Agent::Kind::bulk_reduction
                           : form.from_registers ? Agent::Kind::remote_store
                                                 : Agent::Kind::bulk_copy;
  Mbarriers::Barrier* barrier = nullptr;
  if (form.to_global) {
    const Group& group = queues_[&thread].groups.back();
    reader_ = {kind, &thread, group.read};
    writer_ = {kind, &thread, group.written};
  } else {
    barrier = &agents_.mbarriers().find(thread, request.barrier);
    reader_ = writer_ = {kind, barrier, barrier->completion};
  }
  for (const Transfer::Piece& piece : next_.pieces) {
    if (piece.bytes != 0 && !form.from_registers) {
      agents_.cluster().memory().check_agent(
          thread, std::bit_cast<std::uint64_t>(piece.from), piece.bytes,
          AccessMode{AccessKind::read, form.from_global ? Space::global : Space::shared}, reader_);
    }
    agents_.cluster().memory().check_agent(
        thread, std::bit_cast<std::uint64_t>(piece.to), piece.bytes + piece.filled,
        AccessMode{reduces ? AccessKind::update : AccessKind::write,
                   form.to_global ? Space::global : Space::shared_cluster},
        writer_);
    // Until it lands, the destination holds neither the old bytes nor the new.
    if (!reduces) fill_pattern(piece.to, piece.bytes + piece.filled);
  }
  if (barrier == nullptr) {
    return queues_[&thread].groups.back().transfers.push_back(std::move(next_));
  }
  if (!next_.pieces.empty() && &agents_.owner(request.to) != &agents_.owner(request.barrier)) {
    agents_.cluster().fault(thread, kMbarrierMisuse, [] {
      return "a copy's mbarrier must be in the block that it copies to";
    });
  }
  agents_.mbarriers().track(thread, *barrier, next_);
}

void BulkCopies::cut_range(Thread& thread, const Request& request) {
  const bool is_small = request.form.from_registers;
  const std::uint64_t unit = is_small ? request.bytes : kChunkBytes;
  if ((request.to | request.bytes | (is_small ? 0 : request.from)) % unit != 0) {
    agents_.cluster().fault(thread, kMisaligned, [&] {
      return fmt::format(
          "the addresses and the size of this copy must be multiples of {}; it has {} bytes, from "
          "{} past a multiple to {} past one",
          unit, request.bytes, is_small ? 0 : request.from % unit, request.to % unit);
    });
  }
  const std::byte* from = memory_of(request.from);
  if (is_small) {
    next_.value = std::make_unique<std::array<std::byte, 16>>();
    std::memcpy(next_.value->data(), from, request.bytes);
    from = next_.value->data();
  }
  if (request.bytes != 0) next_.pieces.push_back({memory_of(request.to), from, request.bytes});
}

TensorMap BulkCopies::read_map(Thread& thread, std::uint64_t address, BulkForm form) {
  agents_.read_tensor_map(thread, address);
  TensorMap map;
  std::memcpy(&map, memory_of(address), sizeof(map));
  Cluster& cluster = agents_.cluster();
  if (!map.problem().empty()) {
    cluster.fault(thread, [&] { return "the tensor map is not valid: " + map.problem(); });
  }
  if (map.last_axis + 1 != form.axes) {
    cluster.fault(thread, [&] {
      return fmt::format("the copy has {} coordinate(s), but its tensor map has {} axes", form.axes,
                         map.last_axis + 1);
    });
  }
  if (form.im2col != (map.is_im2col != 0)) {
    cluster.fault(thread, [] { return "only one of the copy and its tensor map is for im2col"; });
  }
  if (map.interleave != 0) {
    cluster.fault(thread, [] { return "the emulator lacks interleaved tensor maps"; });
  }
  return map;
}

void BulkCopies::cut_box(Thread& thread, const Request& request) {
  const bool stores = request.form.to_global;
  const TensorMap map = read_map(thread, stores ? request.to : request.from, request.form);
  const std::uint64_t tile = stores ? request.from : request.to;
  const std::span corner(request.corner, request.form.axes);
  Cluster& cluster = agents_.cluster();
  if (tile % 128 != 0) {
    cluster.fault(thread, kMisaligned, [&] {
      return fmt::format("the tile at {} needs an alignment of 128",
                         agents_.cluster().memory().describe_shared(tile));
    });
  }
  if (std::int64_t{corner[0]} * map.element_bytes() % kChunkBytes != 0) {
    cluster.fault(thread, kMisaligned, [&] {
      return fmt::format(
          "the box starts at element {} of a row, which is not a multiple of 16 bytes", corner[0]);
    });
  }
  if (stores && std::ranges::min(corner) < 0) {
    cluster.fault(thread, [] { return "the box of a store cannot start before its tensor"; });
  }
  const std::span offsets(request.corner + corner.size(),
                          request.form.im2col ? corner.size() - 2 : 0);
  for (std::size_t axis = 1; axis <= offsets.size(); ++axis) {
    if (corner[axis] >= map.first_pixel(axis) && corner[axis] < map.end_pixel(axis)) continue;
    cluster.fault(thread, [] { return "the filter starts outside the corners of its im2col map"; });
  }
  if (map.box_rows() * map.box[0] * map.element_bytes() > kDescribedBytes) {
    cluster.fault(thread, kOutOfBounds, [] { return "the box is larger than shared memory"; });
  }
  next_.form.type = number_of(map.element);
  next_.form.flushes =
      map.element == TensorElement::f32_ftz || map.element == TensorElement::tf32_ftz;
  next_.fill = map.fills_nan != 0 ? kNanFill : 0;
  next_.rounds_to_tf32 = !stores && map.element >= TensorElement::tf32;
  for_box_chunks(map, corner, offsets, tile, [&](const BoxChunk& chunk) {
    if (!stores) {
      next_.pieces.push_back({memory_of(chunk.shared), memory_of(chunk.global), chunk.inside,
                              kChunkBytes - chunk.inside});
    } else if (chunk.inside != 0) {
      // An H100 stores whole chunks, even where a row ends within one.
      next_.pieces.push_back({memory_of(chunk.global), memory_of(chunk.shared), kChunkBytes});
    }
  });
}

void BulkCopies::commit(Thread& thread) { queues_[&thread].groups.emplace_back(); }

void BulkCopies::wait(Thread& thread, std::uint32_t groups_left, bool only_reads) {
  Cluster::trace(thread, groups_left);
  Queue& queue = queues_[&thread];
  const std::size_t committed = queue.groups.size() - 1;
  const std::size_t done = committed - std::min<std::size_t>(groups_left, committed);
  for (; queue.groups_read < done; ++queue.groups_read) {
    Group& group = queue.groups[queue.groups_read];
    for (const Transfer& transfer : group.transfers) transfer.land();
    group.transfers.clear();
    agents_.witness(thread, *group.read);
  }
  for (std::size_t count = 0; count < done && !only_reads; ++count) {
    agents_.witness(thread, *queue.groups.front().written);
    queue.groups.pop_front();
    --queue.groups_read;
  }
}

void BulkCopies::leave(const Block& block) {
  for (const Thread& thread : block.threads) {
    const auto queue = queues_.find(&thread);
    if (queue == queues_.end()) continue;
    for (const Group& group : queue->second.groups) {
      if (group.transfers.empty()) continue;
      agents_.cluster().fault(thread, kCopyInFlight, [&] {
        return fmt::format(
            "the block exits while its shared memory may still be read by the copy\nat {};\nthat "
            "takes cp.async.bulk.commit_group and then wait_group. The thread was last seen",
            describe_thread(agents_.cluster().grid().kernel, thread, group.transfers[0].site));
      });
    }
  }
}

}  // namespace kw::emulator
