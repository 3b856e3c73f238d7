#include "runtime/cuda/cuda_links.h"

#include <array>
#include <optional>
#include <string>

#include "kernwright/error.h"

namespace kw {
namespace {

struct LinkApi {
  explicit LinkApi(const std::string& path) : library(path) {}

  SharedLibrary library;
  decltype(&cuMemcpyHtoDAsync) upload = library.require("cuMemcpyHtoDAsync_v2");
  decltype(&cuMemcpyDtoHAsync) download = library.require("cuMemcpyDtoHAsync_v2");
  decltype(&cuMemcpyPeerAsync) send = library.require("cuMemcpyPeerAsync");
  decltype(&cuDeviceCanAccessPeer) can_reach = library.require("cuDeviceCanAccessPeer");
  decltype(&cuCtxEnablePeerAccess) connect = library.require("cuCtxEnablePeerAccess");
  decltype(&cuDeviceGetPCIBusId) pci_address = library.require("cuDeviceGetPCIBusId");
};

/// Declared here because not every toolkit has nvml.h. Each function returns 0 for success.
struct Nvml {
  explicit Nvml(const std::string& path) : library(path) {}

  SharedLibrary library;
  int (*init)() = library.require("nvmlInit_v2");
  int (*device)(const char*, void**) = library.require("nvmlDeviceGetHandleByPciBusId_v2");
  int (*generation)(void*, unsigned*) = library.require("nvmlDeviceGetMaxPcieLinkGeneration");
  int (*width)(void*, unsigned*) = library.require("nvmlDeviceGetMaxPcieLinkWidth");
  bool has_started = init() == 0;
};

/// For a sandbox that hides the PCI bus.
std::optional<PcieLink> link_from_nvml(const char* pci_address) {
  constexpr std::array kGtPerSecond = {2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
  try {
    const Nvml& nvml =
        load_once<Nvml>(find_vendor_library(Dialect::cuda, "NVML", {"libnvidia-ml.so.1"}));
    void* device = nullptr;
    unsigned generation = 0;
    unsigned lanes = 0;
    if (!nvml.has_started || nvml.device(pci_address, &device) != 0 ||
        nvml.generation(device, &generation) != 0 || nvml.width(device, &lanes) != 0 ||
        generation == 0 || generation > kGtPerSecond.size() || lanes == 0) {
      return std::nullopt;
    }
    return PcieLink{kGtPerSecond[generation - 1], static_cast<int>(lanes)};
  } catch (const UnavailableError&) {
    return std::nullopt;
  }
}

class CudaLinks final : public Links {
 public:
  CudaLinks(const CudaDriver& driver, CUdevice device, CUcontext context)
      : driver_(driver), device_(device), context_(context) {}

  void upload(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const ContextScope scope(driver_, context_);
    driver_.require(api().upload(address(to), from, bytes, static_cast<CUstream>(stream)),
                    "copying to the device");
  }

  void download(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const ContextScope scope(driver_, context_);
    driver_.require(api().download(to, address(from), bytes, static_cast<CUstream>(stream)),
                    "copying from the device");
  }

  bool connect(Links& peer) override {
    const auto& other = dynamic_cast<const CudaLinks&>(peer);
    const ContextScope scope(driver_, context_);
    int can = 0;
    driver_.require(api().can_reach(&can, device_, other.device_), "asking for peer access");
    if (can == 0) return false;
    const CUresult result = api().connect(other.context_, 0);
    if (result == CUDA_ERROR_TOO_MANY_PEERS) return false;
    if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
      driver_.require(result, "enabling peer access");
    }
    return true;
  }

  void send(Links& peer, void* to, const void* from, std::size_t bytes,
            StreamHandle stream) override {
    const ContextScope scope(driver_, context_);
    driver_.require(api().send(address(to), dynamic_cast<const CudaLinks&>(peer).context_,
                               address(from), context_, bytes, static_cast<CUstream>(stream)),
                    "copying to another GPU");
  }

  PcieRoute pcie_route() override {
    std::array<char, 32> text{};
    if (api().pci_address(text.data(), text.size() - 1, device_) != CUDA_SUCCESS) return {};
    PcieRoute link = read_pcie_route(text.data());
    if (!link.pcie) link.pcie = link_from_nvml(text.data());
    return link;
  }

 private:
  const LinkApi& api() const { return load_once<LinkApi>(driver_.library.path()); }

  const CudaDriver& driver_;
  CUdevice device_;
  CUcontext context_;
};

}  // namespace

std::unique_ptr<Links> make_cuda_links(const CudaDriver& driver, CUdevice device,
                                       CUcontext context) {
  return std::make_unique<CudaLinks>(driver, device, context);
}

}  // namespace kw
