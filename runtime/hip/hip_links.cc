#include "runtime/hip/hip_links.h"

#include <array>
#include <string>

namespace kw {
namespace {

struct HipLinkApi {
  explicit HipLinkApi(const std::string& path) : library(path) {}

  SharedLibrary library;
  int (*upload)(void*, const void*, std::size_t, void*) = library.require("hipMemcpyHtoDAsync");
  int (*download)(void*, const void*, std::size_t, void*) = library.require("hipMemcpyDtoHAsync");
  int (*send)(void* to, int to_device, const void* from, int from_device, std::size_t,
              void*) = library.require("hipMemcpyPeerAsync");
  int (*can_reach)(int*, int device, int peer) = library.require("hipDeviceCanAccessPeer");
  int (*connect)(int peer, unsigned flags) = library.require("hipDeviceEnablePeerAccess");
  int (*pci_address)(char*, int bytes, int device) = library.require("hipDeviceGetPCIBusId");
};

class HipLinks final : public Links {
 public:
  HipLinks(const HipApi& hip, int ordinal) : hip_(hip), ordinal_(ordinal) {}

  void upload(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const HipDeviceScope scope(hip_, ordinal_);
    hip_.require(api().upload(to, from, bytes, stream), "copying to the device");
  }

  void download(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const HipDeviceScope scope(hip_, ordinal_);
    hip_.require(api().download(to, from, bytes, stream), "copying from the device");
  }

  bool connect(Links& peer) override {
    const HipDeviceScope scope(hip_, ordinal_);
    int can = 0;
    hip_.require(api().can_reach(&can, ordinal_, ordinal_of(peer)), "asking for peer access");
    if (can == 0) return false;
    const int status = api().connect(ordinal_of(peer), 0);
    if (status != kHipPeerAccessAlreadyEnabled) hip_.require(status, "enabling peer access");
    return true;
  }

  void send(Links& peer, void* to, const void* from, std::size_t bytes,
            StreamHandle stream) override {
    const HipDeviceScope scope(hip_, ordinal_);
    hip_.require(api().send(to, ordinal_of(peer), from, ordinal_, bytes, stream),
                 "copying to another GPU");
  }

  PcieRoute pcie_route() override {
    std::array<char, 32> text{};
    if (api().pci_address(text.data(), text.size() - 1, ordinal_) != HipApi::kSuccess) return {};
    return read_pcie_route(text.data());
  }

 private:
  static int ordinal_of(Links& peer) { return dynamic_cast<HipLinks&>(peer).ordinal_; }
  const HipLinkApi& api() const { return load_once<HipLinkApi>(hip_.library.path()); }

  const HipApi& hip_;
  int ordinal_;
};

}  // namespace

std::unique_ptr<Links> make_hip_links(const HipApi& api, int ordinal) {
  return std::make_unique<HipLinks>(api, ordinal);
}

}  // namespace kw
