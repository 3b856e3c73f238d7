#include "harness/oracle/inputs/recipe.h"

#include <bit>
#include <cmath>
#include <type_traits>

#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

/// SplitMix64's output at `index`: any element can be drawn without those before it.
[[gnu::always_inline]] inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
  return bits ^ (bits >> 31);
}

std::uint32_t below(std::uint32_t limit, std::uint64_t bits) { return (bits >> 32) * limit >> 32; }

/// The sum of four uniform numbers. Its thin tails keep the maximum of a long row from being tied
/// many times over, as that of uniform numbers in a narrow type would be.
double bell_curve(std::uint64_t bits) {
  constexpr double kToUnitVariance = 1.7320508075688772 * 0x1p-62;
  const std::uint64_t sum = (bits >> 2) + (std::rotl(bits, 16) >> 2) + (std::rotl(bits, 32) >> 2) +
                            (std::rotl(bits, 48) >> 2);
  return static_cast<double>(static_cast<std::int64_t>(sum ^ (std::uint64_t{1} << 63))) *
         kToUnitVariance;
}

std::int64_t whole_number(std::uint64_t bits, std::uint32_t largest, bool with_sign) {
  const std::int64_t magnitude = 1 + below(largest, bits);
  return magnitude * (1 - 2 * static_cast<std::int64_t>(bits & (with_sign ? 1 : 0)));
}

/// `draw` turns 64 random bits into an element.
template <class T, class Draw>
void fill_with(HostTensor& tensor, Mask mask, std::uint64_t seed, Draw draw) {
  constexpr std::int64_t kWorthThreads = 1 << 16;
  constexpr std::uint64_t kMaskSeed = 0x6d61'736b;
  T* const elements = tensor.data<T>();
  const std::int64_t count = tensor.storage_elements();
#pragma omp parallel for if (count >= kWorthThreads) firstprivate(mask, seed, draw)
  for (std::int64_t i = 0; i < count; ++i) {
    const bool kept =
        mask.period == 1 || below(mask.period, random_bits(kMaskSeed, i)) == mask.phase;
    elements[i] = kept ? draw(random_bits(seed, i)) : T{0};
  }
}

template <class T, class Narrow>
void fill_floats(HostTensor& tensor, const Recipe& recipe, std::uint64_t seed, Narrow narrow) {
  const bool with_sign = recipe.sign == Sign::either;
  const double sign = recipe.sign == Sign::negative ? -1 : 1;
  if (recipe.distribution == Distribution::whole) {
    const auto largest = static_cast<std::uint32_t>(recipe.spread);
    fill_with<T>(tensor, recipe.mask, seed, [=](std::uint64_t bits) -> T {
      return narrow(sign * static_cast<double>(whole_number(bits, largest, with_sign)));
    });
    return;
  }
  const auto center = static_cast<double>(recipe.center);
  const auto spread = static_cast<double>(recipe.spread);
  if (recipe.distribution == Distribution::uniform) {
    fill_with<T>(tensor, recipe.mask, seed, [=](std::uint64_t bits) -> T {
      return narrow(center + spread * static_cast<double>(bits >> 11) * 0x1p-53);
    });
    return;
  }
  fill_with<T>(tensor, recipe.mask, seed, [=](std::uint64_t bits) -> T {
    const double deviation = bell_curve(bits);
    return narrow(sign * (center + spread * (with_sign ? deviation : std::abs(deviation))));
  });
}

template <class T>
void fill_integers(HostTensor& tensor, const Recipe& recipe, std::uint64_t seed) {
  if (recipe.distribution == Distribution::uniform) {
    const auto first = static_cast<T>(static_cast<__int128>(recipe.center));
    const auto count = static_cast<unsigned __int128>(recipe.spread) + 1;
    fill_with<T>(tensor, recipe.mask, seed, [=](std::uint64_t bits) -> T {
      return first + static_cast<T>(bits * count >> 64);
    });
    return;
  }
  const bool is_signed = is_signed_integer(tensor.dtype());
  const bool with_sign = is_signed && recipe.sign == Sign::either;
  const auto largest = static_cast<std::uint32_t>(recipe.spread);
  const int sign = is_signed && recipe.sign == Sign::negative ? -1 : 1;
  fill_with<T>(tensor, recipe.mask, seed, [=](std::uint64_t bits) -> T {
    const T low_bit = recipe.odd ? 1 : 0;
    if (recipe.distribution == Distribution::whole) {
      return sign * (whole_number(bits, largest, with_sign) | low_bit);
    }
    const int dropped = below(8 * sizeof(T), random_bits(bits, 0));
    if (with_sign) return (static_cast<std::make_signed_t<T>>(bits) >> dropped) | low_bit;
    const T value = (static_cast<T>(bits) >> (is_signed ? 1 : 0) >> dropped) | low_bit;
    return sign * (recipe.sign != Sign::either && value == 0 ? T{1} : value);
  });
}

void fill_bools(HostTensor& tensor, const Recipe& recipe, std::uint64_t seed) {
  const double share = recipe.distribution == Distribution::whole ? 1 : recipe.center;
  const auto threshold = static_cast<std::uint64_t>(share * 0x1p53);
  fill_with<std::uint8_t>(tensor, recipe.mask, seed, [=](std::uint64_t bits) -> std::uint8_t {
    return bits >> 11 < threshold ? 1 : 0;
  });
}

}  // namespace

std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index) {
  return random_bits(random_bits(seed, 0), index);
}

void fill_tensor(HostTensor& tensor, const Recipe& recipe, std::uint64_t seed) {
  switch (tensor.dtype()) {
    case DType::boolean:
      return fill_bools(tensor, recipe, seed);
    case DType::i8:
    case DType::u8:
      return fill_integers<std::uint8_t>(tensor, recipe, seed);
    case DType::i16:
    case DType::u16:
      return fill_integers<std::uint16_t>(tensor, recipe, seed);
    case DType::i32:
    case DType::u32:
      return fill_integers<std::uint32_t>(tensor, recipe, seed);
    case DType::i64:
    case DType::u64:
      return fill_integers<std::uint64_t>(tensor, recipe, seed);
    case DType::f16:
      return fill_floats<std::uint16_t>(tensor, recipe, seed, [](double x) { return to_f16(x); });
    case DType::bf16:
      return fill_floats<std::uint16_t>(tensor, recipe, seed, [](double x) { return to_bf16(x); });
    case DType::f32:
      return fill_floats<float>(tensor, recipe, seed, [](double x) { return x; });
    case DType::f64:
      return fill_floats<double>(tensor, recipe, seed, [](double x) { return x; });
    case DType::f8e4m3:
      return fill_floats<std::uint8_t>(tensor, recipe, seed, [](double x) { return to_f8e4m3(x); });
    case DType::f8e5m2:
      return fill_floats<std::uint8_t>(tensor, recipe, seed, [](double x) { return to_f8e5m2(x); });
    case DType::f8e4m3fnuz:
    case DType::f8e5m2fnuz:
    case DType::f8e8m0:
      return fill_floats<std::uint8_t>(tensor, recipe, seed, [dtype = tensor.dtype()](double x) {
        return Scalar::from_double(dtype, x).bits;
      });
  }
}

}  // namespace kw
