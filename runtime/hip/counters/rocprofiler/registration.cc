// Makes Kernwright a tool of rocprofiler-sdk, and finds the agent of a HIP device.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <list>
#include <mutex>
#include <optional>

#include "kernwright/error.h"
#include "runtime/hip/counters/rocprofiler/agent.h"
#include "runtime/hip/hip_api.h"
#include "runtime/hip/hip_counters.h"

namespace kw::rocprofiler {
namespace {

struct Tool {
  std::mutex mutex;
  bool prepared = false;
  /// Why there are no counters.
  std::string failure;
  /// The SDK cannot tell that HIP began before it was loaded: it then just never hears of it.
  std::atomic<bool> saw_runtime_start = false;

  std::optional<Api> api;
  DispatchService dispatches;
  std::list<Agent> agents;
};

/// Never destroyed, as the SDK calls back until the process ends.
Tool& tool() {
  static auto* const one = new Tool;
  return *one;
}

/// Device counting reserves a GPU's counters, so those that HIP is not to see are left alone.
std::vector<const rocprofiler_agent_v0_t*> visible_gpus(const Api& api) {
  using Gpus = std::vector<const rocprofiler_agent_v0_t*>;
  const auto keep = [](rocprofiler_agent_version_t, const void** all, std::size_t count, void* to) {
    for (const void* entry : std::span(all, count)) {
      const auto* agent = static_cast<const rocprofiler_agent_v0_t*>(entry);
      if (agent->type == ROCPROFILER_AGENT_TYPE_GPU && agent->runtime_visibility.hip != 0) {
        static_cast<Gpus*>(to)->push_back(agent);
      }
    }
    return ROCPROFILER_STATUS_SUCCESS;
  };
  // Only as far as we read, so that a library older than the headers accepts it.
  constexpr std::size_t kBytesRead = offsetof(rocprofiler_agent_v0_t, runtime_visibility) +
                                     sizeof(rocprofiler_agent_v0_t::runtime_visibility);
  Gpus gpus;
  api.require(api.query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, keep, kBytesRead, &gpus),
              "list the GPUs");
  return gpus;
}

/// Runs inside `force_configure`: the only time at which services can be set up.
int initialize(rocprofiler_client_finalize_t /*finalize*/, void* /*data*/) {
  try {
    const Api& api = *tool().api;
    const auto on_start = [](rocprofiler_intercept_table_t, std::uint64_t, std::uint64_t, void**,
                             std::uint64_t, void*) { tool().saw_runtime_start = true; };
    api.require(api.at_intercept_table_registration(on_start, ROCPROFILER_HSA_TABLE, nullptr),
                "follow the runtime's start");
    tool().dispatches.configure(api);
    for (const rocprofiler_agent_v0_t* gpu : visible_gpus(api)) {
      tool().agents.emplace_back(api, tool().dispatches, *gpu);
    }
    return 0;
  } catch (const std::exception& error) {
    tool().failure = error.what();
    return -1;
  }
}

/// The client's name stays unset, because the versions keep it at different offsets.
rocprofiler_tool_configure_result_t* configure(std::uint32_t /*version*/, const char* /*as_text*/,
                                               std::uint32_t /*priority*/,
                                               rocprofiler_client_id_t* /*client*/) {
  static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, nullptr, nullptr};
  return &result;
}

std::string pci_address(int ordinal) {
  const HipApi& hip = HipApi::get();
  int (*const get)(char*, int, int) = hip.library.require("hipDeviceGetPCIBusId");
  char address[32] = {};
  hip.require(get(address, sizeof address, ordinal), "asking for a GPU's PCI address");
  return address;
}

CounterAgent& find_agent(int ordinal) {
  const std::lock_guard lock(tool().mutex);
  if (!tool().failure.empty()) throw UnavailableError(tool().failure);
  if (!tool().saw_runtime_start) {
    throw UnavailableError(
        "HIP started before rocprofiler-sdk did: call kw::prepare_profiling() before the first "
        "use of HIP or of a kw::Device, such as at the top of main");
  }
  const std::string address = pci_address(ordinal);
  const auto matches = std::ranges::count(tool().agents, address, &Agent::pci_address);
  if (matches != 1) {
    throw UnavailableError(
        fmt::format("rocprofiler-sdk has {} GPUs at {}, the address of hip:{}; set "
                    "ROCR_VISIBLE_DEVICES to that GPU alone, and unset HIP_VISIBLE_DEVICES",
                    matches, address, ordinal));
  }
  return *std::ranges::find(tool().agents, address, &Agent::pci_address);
}

}  // namespace
}  // namespace kw::rocprofiler

namespace kw {

void prepare_hip_counters() noexcept {
  rocprofiler::Tool& tool = rocprofiler::tool();
  const std::lock_guard lock(tool.mutex);
  if (tool.prepared) return;
  tool.prepared = true;
  try {
    const rocprofiler::Api& api = tool.api.emplace();
    api.require(api.force_configure(rocprofiler::configure), "register Kernwright");
  } catch (const std::exception& error) {
    tool.failure = error.what();
  }
}

std::unique_ptr<Counters> hip_counters(int ordinal) {
  return agent_counters([ordinal]() -> CounterAgent& { return rocprofiler::find_agent(ordinal); });
}

}  // namespace kw
