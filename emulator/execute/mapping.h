#pragma once

#include <cstddef>
#include <cstdint>

namespace kw::emulator {

/// Address space whose pages cost nothing until they are touched.
class Mapping {
 public:
  Mapping() = default;
  /// Throws UnavailableError if the system refuses.
  explicit Mapping(std::size_t bytes);
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Stands for what the hardware leaves undefined: a NaN in each float type of 16 bits or more, and
/// a large integer.
inline constexpr std::uint64_t kGarbage = 0x7ffb'7ffb'7ffb'7ffb;

/// Repeats the low `width` bytes of `pattern`.
void fill_pattern(std::byte* to, std::size_t bytes, std::uint64_t pattern = kGarbage,
                  std::size_t width = sizeof(kGarbage));

}  // namespace kw::emulator
