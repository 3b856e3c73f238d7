#include "emulator/device/mirrored_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "emulator/emulator.h"
#include "emulator/hosting/loan.h"
#include "emulator/watch/watch.h"
#include "runtime/compile/module_image.h"
#include "runtime/device/host_code_device.h"
#include "runtime/device/launch_checks.h"
#include "runtime/device/unsupported_error.h"

namespace kw::emulator {
namespace {

/// The framework may catch an error and go on, but the Loan keeps it.
template <class Action>
auto keeping_faults(Action action) {
  hosting::Loan* loan = hosting::current_loan();
  if (loan != nullptr && loan->fault) std::rethrow_exception(loan->fault);
  try {
    return action();
  } catch (const Error&) {
    if (loan != nullptr) loan->fault = std::current_exception();
    throw;
  }
}

}  // namespace

MirroredDevice::MirroredDevice(const Target& target) : device_(open_emulator(target)) {
  if (target.dialect != Dialect::cuda) {
    throw UnsupportedError(fmt::format(
        "a framework's launches are emulated only for NVIDIA's targets, not for {}", target.arch));
  }
}

MirroredDevice::Function MirroredDevice::load(std::string_view image, const std::string& name) {
  return keeping_faults([&] {
    Module& module = *modules_.emplace_back(device_->load(read_module_ptx(image, info().target)));
    KernelHandle handle = module.kernel(name);
    return Function{handle, module.parameter_sizes(handle).value()};
  });
}

void MirroredDevice::begin_call() {
  mirrors_.clear();
  used_ = 0;
}

void MirroredDevice::bind(std::span<std::byte> host, std::byte* buffer) {
  mirrors_[buffer] = {host, {std::bit_cast<std::uint64_t>(buffer), host.size()}};
}

std::byte* MirroredDevice::add(std::span<std::byte> host) {
  if (used_ == allocations_.size()) allocations_.emplace_back();
  std::span<std::byte>& allocation = allocations_[used_++];
  if (allocation.size() != host.size()) {
    memory_.release(std::exchange(allocation, {}).data());
    allocation = {static_cast<std::byte*>(memory_.allocate(host.size())), host.size()};
  }
  std::ranges::copy(host, allocation.begin());
  mirrors_[allocation.data()] = {
      host, {std::bit_cast<std::uint64_t>(allocation.data()), host.size(), "a tensor"}};
  return allocation.data();
}

void MirroredDevice::describe(std::byte* mirror, const std::string& name,
                              std::uint32_t element_bytes, bool is_written) {
  Mirror& described = mirrors_.at(mirror);
  described.region.name = names_.insert(name).first->c_str();
  described.region.element_bytes = element_bytes;
  described.is_written |= is_written;
}

void MirroredDevice::remove(std::byte* mirror) {
  mirrors_.erase(mirror);
  if (hosting::current_loan() != nullptr) return;
  // No call will be repeated.
  const auto found = std::ranges::find(allocations_, mirror, &std::span<std::byte>::data);
  if (found == allocations_.end()) return;
  memory_.release(mirror);
  allocations_.erase(found);
  --used_;
}

void MirroredDevice::bring_up_to_date(Mirror& mirror) {
  auto* bytes = std::bit_cast<std::byte*>(mirror.region.begin);
  if (std::memcmp(bytes, mirror.host.data(), mirror.host.size()) != 0) {
    std::ranges::copy(mirror.host, bytes);
    mirror.is_written = true;
  }
  if (mirror.region.name != nullptr) watch_own_memory(mirror.region, mirror.is_written);
}

void MirroredDevice::launch(const Function& function, const LaunchShape& shape,
                            std::span<const std::string> arguments) {
  hosting::Loan* loan = hosting::current_loan();
  if (loan == nullptr) {
    return dynamic_cast<HostCodeDevice&>(*device_).run_host_code(
        {}, [&] { launch(function, shape, arguments); });
  }
  keeping_faults([&] {
    const auto& kernel = *static_cast<const KernelRecord*>(function.handle);
    std::vector<std::size_t> sizes;
    std::vector<void*> pointers;
    for (const std::string& argument : arguments) {
      sizes.push_back(argument.size());
      pointers.push_back(const_cast<char*>(argument.data()));
    }
    check_argument_sizes(kernel.name, sizes, function.parameter_bytes);
    std::vector<Region> own;
    for (auto& [address, mirror] : mirrors_) {
      bring_up_to_date(mirror);
      if (mirror.region.name != nullptr) own.push_back(mirror.region);
    }
    loan->launch(kernel, shape, pointers.data(), own);
    for (const auto& [address, mirror] : mirrors_)
      std::memcpy(mirror.host.data(), address, mirror.host.size());
  });
}

void MirroredDevice::note_result(std::span<const std::byte> buffer, const std::byte* from) {
  const auto address = std::bit_cast<std::uint64_t>(from);
  for (auto& [begin, mirror] : mirrors_) {
    if (mirror.region.name == nullptr || !mirror.region.contains(address, buffer.size())) continue;
    bring_up_to_date(mirror);
    return watch_copy(buffer, mirror.region, from - begin);
  }
  watch_write(buffer);
}

}  // namespace kw::emulator
