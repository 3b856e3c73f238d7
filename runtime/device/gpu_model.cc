#include "runtime/device/gpu_model.h"

#include <cstdint>
#include <string>

namespace kw {

const Target* known_model(std::string_view device_name, std::string_view arch) {
  std::string compact;
  for (const char letter : device_name) {
    if (letter >= 'A' && letter <= 'Z') {
      compact += static_cast<char>(letter - 'A' + 'a');
    } else if (letter != ' ') {
      compact += letter;
    }
  }
  for (const Target& target : known_targets()) {
    if (target.arch == arch && compact.find(target.name) != std::string::npos) return &target;
  }
  return nullptr;
}

int peak_bandwidth(int clock_khz, int bus_bits) {
  return static_cast<int>(std::int64_t{2} * clock_khz * bus_bits / 8'000'000);
}

}  // namespace kw
