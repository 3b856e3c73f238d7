#include "runtime/device/gpu_model.h"

#include <cctype>
#include <cstdint>
#include <string>
#include <vector>

namespace kw {

const Target* known_model(std::string_view device_name, std::string_view arch) {
  std::string compact;
  std::vector<bool> starts_word(device_name.size() + 1);
  for (const unsigned char letter : device_name) {
    if (letter == ' ') {
      starts_word[compact.size()] = true;
    } else {
      compact += static_cast<char>(std::tolower(letter));
    }
  }
  for (const Target& target : known_targets()) {
    const std::size_t at = compact.find(target.name);
    if (target.arch != arch || at == std::string::npos) continue;
    // An L40 is no L4. A digit may follow after a space, as in "H100 80GB".
    const std::size_t end = at + target.name.size();
    if (starts_word[end] || std::isdigit(static_cast<unsigned char>(compact[end])) == 0) {
      return &target;
    }
  }
  return nullptr;
}

int peak_bandwidth(int clock_khz, int bus_bits, int transfers_per_clock) {
  return static_cast<int>(std::int64_t{transfers_per_clock} * clock_khz * bus_bits / 8'000'000);
}

}  // namespace kw
