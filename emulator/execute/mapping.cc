#include "emulator/execute/mapping.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "kernwright/error.h"

namespace kw::emulator {

Mapping::Mapping(std::size_t bytes) : size_(bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) {
    throw UnavailableError("the emulator cannot map " + std::to_string(bytes) +
                           " bytes: " + std::strerror(errno));
  }
  // Stacks, windows and gaps are mostly untouched, and huge pages would make them resident.
  madvise(data, bytes, MADV_NOHUGEPAGE);
  data_ = static_cast<std::byte*>(data);
}

Mapping::Mapping(Mapping&& other) noexcept { *this = std::move(other); }

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

void fill_pattern(std::byte* to, std::size_t bytes, std::uint64_t pattern, std::size_t width) {
  constexpr std::size_t kCachedBytes = 16384;
  std::size_t done = std::min(width, bytes);
  std::memcpy(to, &pattern, done);
  while (done < bytes) {
    const std::size_t step = std::min({done, bytes - done, kCachedBytes});
    std::memcpy(to + done, to, step);
    done += step;
  }
}

}  // namespace kw::emulator
