#include "harness/run/program_buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "harness/device/memory_needs.h"
#include "harness/run/strided_output.h"
#include "ir/in_place.h"
#include "ir/signature.h"
#include "support/check.h"

namespace kw {
namespace {

constexpr std::size_t kGuardBytes = 16384;

/// A stray read of an input gives NaN. Other guards differ, or a copy of that NaN would not show.
std::uint8_t guard_byte(const Buffer& buffer) {
  return buffer.role == BufferRole::input ? kPoison : 0xa5;
}

void check_buffers_match(const Graph& graph, const Program& program) {
  std::size_t next = 0;
  for (const Buffer& wanted : argument_buffers(graph)) {
    const Buffer* buffer = next < program.buffers.size() ? &program.buffers[next] : nullptr;
    // Foreign code may leave a result within an input.
    const bool holds_result = buffer != nullptr && program.foreign &&
                              buffer->role == BufferRole::in_place &&
                              wanted.role == BufferRole::input;
    if (buffer == nullptr || (buffer->role != wanted.role && !holds_result) ||
        buffer->dtype != wanted.dtype || buffer->elements != wanted.elements) {
      throw InputError(fmt::format("buffer {} of '{}' must be an {} of {} {} elements", next,
                                   program.name,
                                   wanted.role == BufferRole::output ? "output" : "input",
                                   wanted.elements, to_string(wanted.dtype)));
    }
    ++next;
  }
}

}  // namespace

ProgramBuffers::ProgramBuffers(const LoadedProgram& loaded, const Graph& graph)
    : loaded_(loaded), output_buffers_(output_buffers(graph)) {
  check_buffers_match(graph, loaded.program());
  require_memory(loaded.program(), loaded.device().info());
  for (const Output& output : graph.outputs) {
    if (is_strided(graph, output)) strided_.insert(*output.into);
  }
  for (const Buffer& buffer : loaded.program().buffers) {
    if (buffer.role == BufferRole::scalar) {
      pointers_.push_back(nullptr);
      continue;
    }
    const int alignment = std::max(buffer.placed_alignment(), size_of(buffer.dtype));
    std::byte* const start =
        memory_.emplace_back(loaded.device(), buffer.bytes(), alignment, kGuardBytes).get();
    pointers_.push_back(start);
    fill(start - kGuardBytes, guard_byte(buffer), kGuardBytes);
    fill(start + buffer.bytes(), guard_byte(buffer), kGuardBytes);
    if (buffer.role == BufferRole::zeroed) fill(start, 0, buffer.bytes());
  }
}

void ProgramBuffers::fill(void* to, std::uint8_t byte, std::size_t bytes) {
  if (bytes != 0) loaded_.device().fill(to, {DType::u8, byte}, bytes, nullptr);
}

void ProgramBuffers::upload(std::span<const HostTensor> inputs) {
  inputs_ = inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Buffer& buffer = loaded_.program().buffers[i];
    check(std::ssize(inputs[i].bytes()) == buffer.bytes(), "an input fills its buffer");
    if (buffer.role == BufferRole::input) upload_input(i);
    if (buffer.role == BufferRole::scalar)
      pointers_[i] = const_cast<std::byte*>(inputs[i].bytes().data());
  }
}

void ProgramBuffers::upload_input(std::size_t input) {
  const std::span<const std::byte> bytes = inputs_[input].bytes();
  if (!bytes.empty()) loaded_.device().upload(pointers_[input], bytes.data(), bytes.size());
}

bool ProgramBuffers::start_checking(const Graph& graph) {
  std::vector<CheckedBuffer> checked;
  for (const Buffer& buffer : loaded_.program().buffers) {
    checked.push_back({buffer.name, pointers_[checked.size()],
                       static_cast<std::size_t>(buffer.bytes()),
                       static_cast<std::size_t>(size_of(buffer.dtype)), buffer.role,
                       buffer.role == BufferRole::zeroed || buffer.role == BufferRole::in_place ||
                           buffer.fill.has_value()});
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const Shape& shape = graph.nodes[graph.outputs[i].node].type.shape;
    CheckedBuffer& output = checked[output_buffers_[i]];
    if (!strided_.contains(output_buffers_[i])) output.shape.assign(shape.begin(), shape.end());
    // No kernel writes a result that is copied from another buffer. The second run, with other
    // poison, shows what they left out of it.
    output.starts_defined |= loaded_.program().buffers[output_buffers_[i]].copied_from.has_value();
    output.role = BufferRole::output;
  }
  std::erase_if(checked, [](const auto& buffer) { return buffer.role == BufferRole::scalar; });
  checker_ = loaded_.device().checker(checked);
  return checker_ != nullptr;
}

CheckReport ProgramBuffers::run(std::uint8_t poison, RunOrder order) {
  if (checker_)
    return checker_->check([this](std::uint8_t byte) { run_once(byte); }, poison, order);
  run_once(poison);
  return {};
}

void ProgramBuffers::run_once(std::uint8_t poison) {
  const std::vector<Buffer>& buffers = loaded_.program().buffers;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].role == BufferRole::output || buffers[i].role == BufferRole::scratch) {
      fill(pointers_[i], poison, buffers[i].bytes());
    } else if (buffers[i].role == BufferRole::in_place) {
      upload_input(i);
    } else if (buffers[i].role == BufferRole::zeroed && checker_) {
      // The checker may repeat a run that a fault has cut short.
      fill(pointers_[i], 0, buffers[i].bytes());
    }
  }
  loaded_.launch_with_buffers(pointers_);
  loaded_.device().synchronize(nullptr);
}

void ProgramBuffers::download(std::span<HostTensor> outputs) const {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::size_t buffer = output_buffers_[i];
    if (strided_.contains(buffer)) {
      download_strided(loaded_.device(), pointers_[buffer], inputs_[buffer], outputs[i]);
    } else {
      read(buffer, 0, outputs[i].bytes());
    }
  }
}

std::optional<std::pair<std::int64_t, Scalar>> ProgramBuffers::first_change(
    std::size_t output, const HostTensor& expected) const {
  const std::size_t buffer = output_buffers_[output];
  if (strided_.contains(buffer)) {
    HostTensor now(expected.type());
    download_strided(loaded_.device(), pointers_[buffer], inputs_[buffer], now);
    for (std::int64_t i = 0; i < expected.size(); ++i) {
      if (now.get(i) != expected.get(i)) return {{i, now.get(i)}};
    }
    return std::nullopt;
  }
  const std::optional<std::size_t> offset = first_difference(buffer, expected.bytes());
  if (!offset) return std::nullopt;
  const std::int64_t element = *offset / size_of(expected.dtype());
  return {{element, read_element(buffer, element)}};
}

std::optional<std::int64_t> ProgramBuffers::damaged_gap(std::size_t input) const {
  if (!strided_.contains(input)) return std::nullopt;
  return changed_gap(loaded_.device(), pointers_[input], inputs_[input]);
}

Scalar ProgramBuffers::read_element(std::size_t buffer, std::size_t element) const {
  Scalar value{.dtype = loaded_.program().buffers[buffer].dtype};
  const std::size_t width = size_of(value.dtype);
  read(buffer, element * width, std::as_writable_bytes(std::span(&value.bits, 1)).first(width));
  return value;
}

void ProgramBuffers::read(std::size_t buffer, std::size_t offset, std::span<std::byte> to) const {
  if (to.empty()) return;
  loaded_.device().download(to.data(), static_cast<std::byte*>(pointers_[buffer]) + offset,
                            to.size());
}

std::optional<std::size_t> ProgramBuffers::first_difference(
    std::size_t buffer, std::span<const std::byte> expected) const {
  // A piece at a time, so that a large tensor needs no second copy on the host.
  constexpr std::size_t kPieceBytes = std::size_t{8} << 20;
  std::vector<std::byte> piece;
  for (std::size_t offset = 0; offset < expected.size(); offset += piece.size()) {
    piece.resize(std::min(kPieceBytes, expected.size() - offset));
    read(buffer, offset, piece);
    if (std::memcmp(piece.data(), &expected[offset], piece.size()) != 0) {
      return offset + (std::ranges::mismatch(piece, expected.subspan(offset)).in1 - piece.begin());
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> ProgramBuffers::damaged_guard(std::size_t buffer) const {
  const Buffer& guarded = loaded_.program().buffers[buffer];
  if (guarded.role == BufferRole::scalar) return std::nullopt;
  std::vector<std::uint8_t> zone(kGuardBytes);
  for (const std::int64_t start : {guarded.bytes(), -std::ssize(zone)}) {
    loaded_.device().download(zone.data(), static_cast<std::byte*>(pointers_[buffer]) + start,
                              zone.size());
    const auto damaged =
        std::ranges::find_if(zone, [&](std::uint8_t byte) { return byte != guard_byte(guarded); });
    if (damaged != zone.end()) return start + (damaged - zone.begin());
  }
  return std::nullopt;
}

}  // namespace kw
