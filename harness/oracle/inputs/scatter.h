#pragma once

#include <cstdint>
#include <numeric>

namespace kw {

/// Visits 0 to `count - 1` once each, so that every start of the visit is spread evenly.
class Scatter {
 public:
  explicit Scatter(std::int64_t count) : count_(count), step_(count * 0.6180339887) {
    while (std::gcd(step_, count_) != 1) ++step_;
  }
  std::int64_t operator()(std::int64_t k) const {
    return static_cast<std::int64_t>(static_cast<__int128>(k) * step_ % count_);
  }

 private:
  std::int64_t count_;
  std::int64_t step_;
};

}  // namespace kw
