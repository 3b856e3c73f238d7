#include "tests/runtime/stand_ins/node.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <span>
#include <sstream>

// The real code for patterns, for a grid of one thread.
namespace {

struct Index {
  unsigned x;
};
constexpr Index gridDim{1}, blockDim{1}, blockIdx{0}, threadIdx{0};

void atomicAdd(unsigned long long* to, unsigned long long value) { *to += value; }
void atomicMax(unsigned long long* to, unsigned long long value) { *to = std::max(*to, value); }

}  // namespace

#define __global__
#include "harness/hardware/health/pattern.cu"

namespace kw::stand_in {
namespace {

struct Allocations {
  std::mutex mutex;
  std::map<const void*, std::size_t> bytes;
};

Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

std::vector<Card> read_node() {
  const char* const list = std::getenv("KW_TEST_NODE");
  if (list == nullptr) return std::vector<Card>(2);
  std::vector<Card> cards;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    Card card{.memory_bytes = 4 << 20, .l2_bytes = 64 << 10, .traits = item};
    if (item.starts_with("h200")) {
      card.name = "NVIDIA H200";
      card.memory_khz = 3750000;
      card.memory_speed = 4000;
    }
    cards.push_back(card);
  }
  return cards;
}

const Card& this_card() { return node()[std::max(current_device(), 0)]; }

void take_time(double bytes, double gb_per_s) {
  gpu().clock_ns += std::llround(bytes / gb_per_s * (this_card().is("slow") ? 2 : 1));
}

void damage(const Card& card, void* memory, std::size_t bytes) {
  if (card.is("corrupt")) static_cast<unsigned char*>(memory)[bytes / 2] ^= 4;
}

void copy(const Card& target, void* to, const void* from, std::size_t bytes, double gb_per_s) {
  take_time(static_cast<double>(bytes), gb_per_s);
  if (this_card().is("idle")) return;
  std::memcpy(to, from, bytes);
  damage(target, to, bytes);
}

std::span<unsigned> words(void** arguments, int index) {
  auto* const memory = argument<unsigned*>(arguments, index);
  const std::lock_guard lock(allocations().mutex);
  return {memory, allocations().bytes.at(memory) / sizeof(unsigned)};
}

/// A kernel whose time is that of its traffic alone, and that computes `y[i] = value(i)`.
template <class Value>
void stream(std::span<unsigned> y, std::size_t traffic, Value value) {
  gpu().clock_ns -= Gpu::kLaunchNs;
  take_time(static_cast<double>(traffic), this_card().memory_speed);
  if (this_card().is("idle")) return;
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = value(i);
  damage(this_card(), y.data(), y.size_bytes());
}

void read_test(void** arguments) {
  const auto a = words(arguments, 0);
  const auto y = words(arguments, 1);
  const std::size_t columns = a.size() / (y.size() / 2);
  stream(y, a.size_bytes(), [&](std::size_t half) {
    const auto terms = a.subspan(half / 2 * columns, columns);
    return static_cast<unsigned>(std::accumulate(terms.begin(), terms.end(), 0ULL) >>
                                 half % 2 * 32);
  });
}

void write_test(void** arguments) {
  const auto y = words(arguments, 0);
  stream(y, y.size_bytes(), [](std::size_t i) { return static_cast<unsigned>(i) * 2654435761U; });
}

void copy_test(void** arguments) {
  const auto a = words(arguments, 0);
  stream(words(arguments, 1), 2 * a.size_bytes(), [&](std::size_t i) { return a[i]; });
  if (this_card().is("faults")) gpu().faulted = true;
}

void add_test(void** arguments) {
  const auto a = words(arguments, 0);
  const auto b = words(arguments, 1);
  stream(words(arguments, 2), 3 * a.size_bytes(), [&](std::size_t i) { return a[i] + b[i]; });
}

void fill_pattern(void** all) {
  kw_fill_pattern(argument<unsigned*>(all, 0), argument<unsigned long long>(all, 1),
                  argument<unsigned>(all, 2), argument<unsigned>(all, 3));
}

void check_pattern(void** all) {
  kw_check_pattern(argument<unsigned*>(all, 0), argument<unsigned long long>(all, 1),
                   argument<unsigned>(all, 2), argument<unsigned>(all, 3),
                   argument<unsigned long long*>(all, 4));
}

}  // namespace

const std::vector<Card>& node() {
  static const std::vector<Card> cards = read_node();
  return cards;
}

std::vector<Kernel> health_kernels() {
  return {{"health_read_kernel", {8, 8}, read_test},
          {"health_write_kernel", {8}, write_test},
          {"health_copy_kernel", {8, 8}, copy_test},
          {"health_add_kernel", {8, 8, 8}, add_test},
          {"kw_fill_pattern", {8, 8, 4, 4}, fill_pattern},
          {"kw_check_pattern", {8, 8, 4, 4, 8}, check_pattern}};
}

void note_allocation(const void* memory, std::size_t bytes) {
  const std::lock_guard lock(allocations().mutex);
  allocations().bytes[memory] = bytes;
}

void copy_to_card(void* to, const void* from, std::size_t bytes) {
  copy(this_card(), to, from, bytes, kPcieSpeed);
}

void copy_to_host(void* to, const void* from, std::size_t bytes) {
  if (this_card().is("hangs")) pause();
  copy(this_card(), to, from, bytes, kPcieSpeed);
}

void copy_to_peer(void* to, int peer, const void* from, std::size_t bytes) {
  copy(node()[peer], to, from, bytes, kPeerLinkSpeed);
}

bool can_reach(int card, int peer) {
  return card != peer && !node()[card].is("isolated") && !node()[peer].is("isolated");
}

}  // namespace kw::stand_in
