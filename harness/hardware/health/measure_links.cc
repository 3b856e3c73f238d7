#include <fmt/core.h>

#include <algorithm>

#include "harness/hardware/health/lanes.h"
#include "harness/hardware/health/measure.h"
#include "harness/hardware/health/pattern.h"
#include "kernwright/error.h"
#include "runtime/device/links.h"

namespace kw::health {
namespace {

/// 256 MiB, unless that many buffers would take over half of the device's memory.
std::size_t copy_bytes(const DeviceInfo& device, std::int64_t buffers) {
  constexpr std::int64_t kBytes = 256 << 20;
  constexpr std::int64_t kPage = 4096;
  if (device.kind == DeviceKind::emulator) return kEmulatedBytes;
  return std::min(kBytes, device.memory_bytes / 2 / buffers / kPage * kPage);
}

Links& links_of(DeviceBackend& device) {
  if (device.links() == nullptr) throw UnavailableError(device.info().name + " has no links");
  return *device.links();
}

void note_link(Measurement& measurement, const std::optional<PcieLink>& link) {
  if (!link) return;
  measurement.link = to_string(*link);
  measurement.link_peak = link->peak_gb_per_s();
}

/// Pinned, on a device that has such memory.
class HostBuffer {
 public:
  HostBuffer(DeviceBackend& device, std::size_t bytes, Pattern pattern)
      : pinned_(device.allocate_pinned(bytes), {&device}),
        plain_(pinned_ ? 0 : bytes / sizeof(std::uint32_t)),
        words_(pinned_ ? static_cast<std::uint32_t*>(pinned_.get()) : plain_.data(),
               bytes / sizeof(std::uint32_t)) {
    fill_on_host(words_, pattern);
  }

  std::span<std::uint32_t> words() const { return words_; }

 private:
  std::unique_ptr<void, ReturnToDevice<&DeviceBackend::release_pinned>> pinned_;
  std::vector<std::uint32_t> plain_;
  std::span<std::uint32_t> words_;
};

/// One direction of a host copy.
class HostCopy {
 public:
  HostCopy(DeviceBackend& device, DevicePatterns& patterns, std::size_t bytes, bool to_device)
      : links_(links_of(device)),
        patterns_(patterns),
        to_device_(to_device),
        pattern_{to_device ? 1U : 2U},
        host_(device, bytes, to_device ? pattern_ : pattern_.opposite()),
        memory_(device, bytes),
        stream_(device) {
    patterns.fill(memory_, to_device ? pattern_.opposite() : pattern_);
  }

  void run() const {
    if (to_device_) {
      links_.upload(memory_.get(), host_.words().data(), memory_.bytes(), stream_.get());
    } else {
      links_.download(host_.words().data(), memory_.get(), memory_.bytes(), stream_.get());
    }
  }

  std::optional<Finding> check() const {
    stream_.synchronize();
    return to_device_ ? patterns_.check(memory_, pattern_) : check_on_host(host_.words(), pattern_);
  }

 private:
  Links& links_;
  DevicePatterns& patterns_;
  bool to_device_;
  Pattern pattern_;
  HostBuffer host_;
  DeviceMemory memory_;
  /// Last, since its destructor waits for the copies.
  Stream stream_;
};

void measure_pcie(Check check, DeviceBackend& device, Measurement& measurement) {
  const PcieRoute link = links_of(device).pcie_route();
  const CpuScope near_gpu(link.cpus);
  if (link.numa_node && !near_gpu.has_moved()) {
    measurement.notes.push_back(fmt::format(
        "the process may not run on NUMA node {}, so its memory may be far from the GPU",
        *link.numa_node));
  }
  const std::size_t bytes = copy_bytes(device.info(), 2);
  DevicePatterns patterns(device);
  std::vector<HostCopy> copies;
  copies.reserve(2);
  if (check != Check::device_to_host) copies.emplace_back(device, patterns, bytes, true);
  if (check != Check::host_to_device) copies.emplace_back(device, patterns, bytes, false);

  // The default stream's events wait for the copies' own streams, and hold them back.
  const Lane lane{
      .measurement = &measurement, .device = &device, .traffic = copies.size() * bytes, .run = [&] {
        std::ranges::for_each(copies, &HostCopy::run);
      }};
  measurement.gb_per_s = time_together({&lane, 1}).front();
  measurement.setup.buffer_bytes = static_cast<std::int64_t>(bytes);
  note_link(measurement, links_of(device).pcie_route().pcie);
  for (const HostCopy& copy : copies) {
    if (!measurement.problem) measurement.problem = copy.check();
  }
}

/// A GPU in the all-to-all test, with the data that it sends to all others.
struct Member {
  Member(DeviceBackend& device, std::size_t index, std::int64_t members)
      : device(device),
        links(links_of(device)),
        patterns(device),
        pattern{static_cast<std::uint32_t>(index + 1)},
        source(device, copy_bytes(device.info(), members)) {
    patterns.fill(source, pattern);
  }

  DeviceBackend& device;
  Links& links;
  DevicePatterns patterns;
  Pattern pattern;
  DeviceMemory source;
  std::optional<PcieLink> pcie;
};

class PeerCopy {
 public:
  PeerCopy(Member& from, Member& to)
      : from_(from),
        to_(to),
        memory_(to.device, std::min(from.source.bytes(), to.source.bytes())),
        stream_(from.device) {
    to.patterns.fill(memory_, from.pattern.opposite());
  }

  Lane lane(Measurement& measurement) const {
    return {.measurement = &measurement,
            .device = &from_.device,
            .stream = stream_.get(),
            .traffic = memory_.bytes(),
            .run = [this] {
              from_.links.send(to_.links, memory_.get(), from_.source.get(), memory_.bytes(),
                               stream_.get());
            }};
  }

  void finish(Measurement& measurement, double gb_per_s) const {
    measurement.gb_per_s = gb_per_s;
    measurement.setup.buffer_bytes = static_cast<std::int64_t>(memory_.bytes());
    measurement.problem = to_.patterns.check(memory_, from_.pattern);
    if (!from_.pcie || !to_.pcie) return;
    note_link(measurement, std::ranges::min(*from_.pcie, *to_.pcie, {}, &PcieLink::peak_gb_per_s));
  }

 private:
  Member& from_;
  Member& to_;
  DeviceMemory memory_;
  Stream stream_;
};

std::vector<Measurement> list_pairs(std::span<const OpenGpu> gpus) {
  std::vector<Measurement> pairs;
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    const std::size_t before = pairs.size();
    for (std::size_t to = 0; to < gpus.size(); ++to) {
      if (to == from || gpus[to].kind != gpus[from].kind) continue;
      pairs.push_back({.gpu = from,
                       .peer = to,
                       .problem = gpus[from].problem ? gpus[from].problem : gpus[to].problem});
    }
    if (pairs.size() > before) continue;
    pairs.push_back(
        {.gpu = from, .problem = Finding{std::string(kNotApplicable), "it takes a second GPU"}});
  }
  return pairs;
}

}  // namespace

std::vector<Measurement> measure_host_copies(Check check, std::span<const OpenGpu> gpus) {
  std::vector<Measurement> measurements(gpus.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    measurements[i] = {.gpu = i, .problem = gpus[i].problem};
    attempt(measurements[i], [&] { measure_pcie(check, *gpus[i].device, measurements[i]); });
  }
  return measurements;
}

std::vector<Measurement> measure_all_to_all(std::span<const OpenGpu> gpus) {
  std::vector<Measurement> pairs = list_pairs(gpus);
  std::vector<std::unique_ptr<Member>> members(gpus.size());
  const auto member = [&](std::size_t i) -> Member& {
    if (!members[i]) members[i] = std::make_unique<Member>(*gpus[i].device, i, std::ssize(gpus));
    return *members[i];
  };
  std::vector<std::unique_ptr<PeerCopy>> copies;
  std::vector<Lane> lanes;
  for (Measurement& pair : pairs) {
    attempt(pair, [&] {
      Member& from = member(pair.gpu);
      Member& to = member(pair.peer.value_or(pair.gpu));
      if (from.links.connect(to.links)) {
        lanes.push_back(copies.emplace_back(std::make_unique<PeerCopy>(from, to))->lane(pair));
      } else {
        pair.problem = {std::string(kNoPeerAccess), "the two have no direct access"};
      }
    });
  }
  const std::vector<double> speeds = time_together(lanes);
  for (const auto& each : members) {
    if (each) each->pcie = each->links.pcie_route().pcie;
  }
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    attempt(*lanes[i].measurement, [&] { copies[i]->finish(*lanes[i].measurement, speeds[i]); });
  }
  return pairs;
}

}  // namespace kw::health
