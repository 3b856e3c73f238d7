#include "emulator/tensor/product.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "ir/float_formats.h"

namespace kw::emulator {
namespace {

constexpr std::int32_t kExponentOfZero = -1000;
constexpr unsigned kWidestTile = 256;
/// The code of a float that a sparse A leaves out. It is zero, but not NaN times an infinity.
constexpr std::uint64_t kAbsent = std::uint64_t{1} << 63;

/// The four bits that name the two slots of one group of a row. Lanes 4g to 4g + 3 describe rows g
/// and g + 8: with slots of 16 bits each has four groups of both, and otherwise eight of one.
unsigned metadata_of(MmaForm form, const LaneWords& lanes, unsigned row, unsigned group) {
  const bool has_both = form.slot_bits() == 16;
  const unsigned lane = has_both ? group / 4 : group / 8 * 2 + row / 8;
  const unsigned place = has_both ? row / 8 * 4 + group % 4 : group % 8;
  const std::uint32_t* words = lanes[row % 8 * 4 + form.selector * form.metadata_lanes() + lane];
  return words[form.metadata_offset()] >> 4 * place & 15;
}

std::uint64_t element_at(const void* words, unsigned index, unsigned bits) {
  const auto read = [&]<class Word>(Word word, unsigned position) -> std::uint64_t {
    std::memcpy(&word, static_cast<const std::byte*>(words) + position * sizeof(Word),
                sizeof(Word));
    return word;
  };
  if (bits == 32) return read(std::uint32_t{}, index);
  if (bits == 16) return read(std::uint16_t{}, index);
  if (bits == 8) return read(std::uint8_t{}, index);
  if (bits == 64) return read(std::uint64_t{}, index);
  return read(std::uint8_t{}, index / 2) >> index % 2 * 4 & 15;
}

std::int64_t whole_value(std::uint64_t code, Element element) {
  if (element == Element::u4 || element == Element::u8) return static_cast<std::int64_t>(code);
  const unsigned unused = 64 - bits_of(element);
  return static_cast<std::int64_t>(code << unused) >> unused;
}

const FloatFormat& format_of(Element element) {
  if (element == Element::e4m3) return kF8e4m3Format;
  if (element == Element::e5m2) return kF8e5m2Format;
  if (element == Element::f16) return kF16Format;
  return element == Element::bf16 ? kBf16Format : kF32Format;
}

/// Only the top 19 bits of a tf32 count.
std::uint32_t used_bits(Element element) { return element == Element::tf32 ? ~0x1fffU : ~0U; }

double real_value(std::uint64_t code, Element element) {
  if (element == Element::e4m3) return f8e4m3_to_float(code);
  if (element == Element::e5m2) return f8e5m2_to_float(code);
  if (element == Element::f16) return f16_to_float(code);
  if (element == Element::bf16) return bf16_to_float(code);
  return std::bit_cast<float>(static_cast<std::uint32_t>(code) & used_bits(element));
}

/// `significand * 2^shift`, cut to a whole number.
inline std::int32_t aligned_term(float significand, std::int32_t shift) {
  return static_cast<std::int32_t>(significand *
                                   std::bit_cast<float>((std::max(shift, -8) + 127) << 23));
}

struct Terms {
  const float* significands;
  const std::int32_t* exponents;
};

/// One row of a block: `count` products of `a` with the rows of `b`, and `c`.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
void sum_row(Terms a, Terms b, Terms c, std::size_t count, std::size_t n, int kept_bits,
             double* sums) {
  // Eight products of 27 bits fit in a word.
  constexpr std::size_t kLanes = 8;
  constexpr std::size_t kTermsPerWord = 8;
  using Ints [[gnu::vector_size(4 * kLanes)]] = std::int32_t;
  using Floats [[gnu::vector_size(4 * kLanes)]] = float;
  for (std::size_t column = 0; column < n; column += kLanes) {
    Ints largest;
    Ints exponents;
    Floats significands;
    std::memcpy(&largest, c.exponents + column, sizeof(largest));
    for (std::size_t k = 0; k < count; ++k) {
      std::memcpy(&exponents, b.exponents + k * n + column, sizeof(exponents));
      exponents += a.exponents[k];
      largest = exponents > largest ? exponents : largest;
    }
    const Ints unit = largest - kept_bits;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sums[column + lane] =
          aligned_term(c.significands[column + lane], c.exponents[column + lane] - unit[lane]);
    }
    for (std::size_t first = 0; first < count; first += kTermsPerWord) {
      Ints sum = {};
      for (std::size_t k = first; k < std::min(first + kTermsPerWord, count); ++k) {
        std::memcpy(&exponents, b.exponents + k * n + column, sizeof(exponents));
        std::memcpy(&significands, b.significands + k * n + column, sizeof(significands));
        Ints biased = exponents + (a.exponents[k] + 127) - unit;
        biased = (biased > 100 ? biased : 100) << 23;
        Floats scale;
        std::memcpy(&scale, &biased, sizeof(scale));
        sum += __builtin_convertvector(significands * a.significands[k] * scale, Ints);
      }
      for (std::size_t lane = 0; lane < kLanes; ++lane) sums[column + lane] += sum[lane];
    }
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::int64_t biased = std::max(unit[lane], -500) + 1023;
      sums[column + lane] *= std::bit_cast<double>(biased << 52);
    }
  }
}

/// To an f32 with that many fraction bits, toward zero. What is too large is infinite.
std::uint32_t cut_to_f32(double value, int fraction_bits) {
  if (std::abs(value) < kF32Format.smallest_normal) {
    const auto units = static_cast<std::uint32_t>(std::abs(value) / kF32Format.smallest_subnormal);
    return units | (value < 0 && units != 0 ? 1U << 31 : 0);
  }
  const std::uint64_t kept = ~std::uint64_t{0} << (52 - fraction_bits);
  return std::bit_cast<std::uint32_t>(
      static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & kept)));
}

std::uint32_t result_code(double sum, Element element, int fraction_bits) {
  if (element != Element::f16)
    return std::isnan(sum) ? 0x7fff'ffff : cut_to_f32(sum, fraction_bits);
  const std::uint16_t code = std::isnan(sum) ? 0x7fff : to_f16(sum);
  return code == 0x8000 ? 0 : code;
}

}  // namespace

void TileProduct::Factors::split(std::span<const std::uint64_t> codes, Element element) {
  const FloatFormat& format = format_of(element);
  const int fraction_bits = format.significand_bits - 1;
  const int sign_bit = format.exponent_bits + fraction_bits;
  const std::uint32_t one = 1U << fraction_bits;
  const std::uint32_t magnitudes = (1U << sign_bit) - 1;
  const std::uint32_t first_special = format.has_infinity ? magnitudes & ~(one - 1) : magnitudes;
  const std::int32_t bias = (1 << (format.exponent_bits - 1)) - 1;
  const std::uint32_t used = used_bits(element);
  const float unit = 1.0F / static_cast<float>(one);
  significands.resize(codes.size());
  exponents.resize(codes.size());
  std::uint32_t largest = 0;
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const auto code = static_cast<std::uint32_t>(codes[index]);
    const std::uint32_t magnitude = code & magnitudes & used;
    const auto field = static_cast<std::int32_t>(magnitude >> fraction_bits);
    const auto whole = static_cast<std::int32_t>((magnitude & (one - 1)) | (field != 0 ? one : 0));
    significands[index] = std::bit_cast<float>(
        std::bit_cast<std::uint32_t>(static_cast<float>(whole) * unit) | code >> sign_bit << 31);
    exponents[index] = magnitude == 0 ? kExponentOfZero : std::max(field, 1) - bias;
    largest = std::max(largest, magnitude);
  }
  has_specials = largest >= first_special;
}

/// Calls `visit` with each element's lane, its index there, and its index in the matrix, whose rows
/// are either the fragment's lines or run across them.
template <class Visit>
void TileProduct::for_elements(const Fragment& fragment, bool by_lines, Visit visit) const {
  const auto offset = [&](Fragment::Position at) {
    return by_lines ? at.line * fragment.depth + at.depth : at.depth * fragment.lines + at.line;
  };
  std::array<unsigned, 32> origins;
  for (unsigned lane = 0; lane < 32; ++lane) origins[lane] = offset(fragment.origin(lane));
  for (unsigned index = 0; index < fragment.elements(); ++index) {
    const unsigned start = offset(fragment.position(index));
    for (unsigned lane = 0; lane < 32; ++lane) visit(lane, index, start + origins[lane]);
  }
}

void TileProduct::load(MmaForm form, const LaneWords& lanes, bool accumulates) {
  form_ = form;
  a_.resize(std::size_t{form.m} * form.stored_depth());
  b_.resize(std::size_t{form.k} * form.n);
  c_.resize(std::size_t{form.m} * form.n);
  const auto gather = [&](const Fragment& fragment, bool by_lines, unsigned first_word,
                          std::uint64_t* matrix) {
    const unsigned bits = bits_of(fragment.element);
    for_elements(fragment, by_lines, [&](unsigned lane, unsigned index, unsigned at) {
      matrix[at] = element_at(lanes[lane] + first_word, index, bits);
    });
  };
  if (!form.a_is_shared) gather(form.fragment_a(), true, form.a_offset(), a_.data());
  if (!form.is_wgmma) gather(form.fragment_b(), false, form.b_offset(), b_.data());
  if (accumulates) {
    gather(form.accumulator(form.c), !form.is_flipped(), 0, c_.data());
  } else {
    std::ranges::fill(c_, 0);
  }
}

void TileProduct::load_chunk(bool of_a, Fragment::Position at, const std::byte* chunk) {
  const unsigned line_step = of_a ? form_.stored_depth() : 1;
  const unsigned depth_step = of_a ? 1 : form_.n;
  const unsigned step = (of_a ? form_.a_transposed : form_.b_transposed) ? line_step : depth_step;
  const unsigned bits = bits_of(form_.a);
  std::uint64_t* to = (of_a ? a_ : b_).data() + at.line * line_step + at.depth * depth_step;
  for (unsigned index = 0; index * bits < 8 * kChunkBytes; ++index, to += step) {
    *to = element_at(chunk, index, bits);
  }
}

bool TileProduct::spread(const LaneWords& lanes) {
  const std::vector<std::uint64_t> stored = a_;
  a_.assign(2 * stored.size(), form_.d == Element::s32 ? 0 : kAbsent);
  // A slot is half of a tf32, or two 4-bit integers.
  const unsigned width = form_.k / form_.groups_per_row();
  for (std::size_t at = 0; at < stored.size(); ++at) {
    const std::size_t group = 2 * at / width;
    const std::size_t within = at % (width / 2);
    const unsigned slots =
        metadata_of(form_, lanes, group / form_.groups_per_row(), group % form_.groups_per_row());
    if (width == 2 ? slots != 0b0100 && slots != 0b1110 : slots % 4 == slots / 4) return false;
    const unsigned slot = 4 * within < width ? slots % 4 : slots / 4;
    a_[group * width + slot * width / 4 + (width == 8 ? within % 2 : 0)] = stored[at];
  }
  return true;
}

void TileProduct::store(const LaneWords& lanes) {
  const unsigned bytes = bits_of(form_.d) / 8;
  for_elements(form_.accumulator(form_.d), !form_.is_flipped(),
               [&](unsigned lane, unsigned index, unsigned at) {
                 if (bytes == 4) {
                   lanes[lane][index] = static_cast<std::uint32_t>(c_[at]);
                 } else {
                   std::memcpy(reinterpret_cast<std::byte*>(lanes[lane]) + index * bytes, &c_[at],
                               bytes);
                 }
               });
}

void TileProduct::multiply(bool before_hopper) {
  if (form_.d == Element::s32) return multiply_integers();
  if (form_.d == Element::f64) return multiply_doubles();
  if (form_.negates) {
    for (std::uint64_t& code : a_) code ^= std::uint64_t{1} << (bits_of(form_.a) - 1);
  }
  const bool is_fp8 = bits_of(form_.a) == 8;
  if (is_fp8 && !before_hopper && !form_.is_wgmma) return multiply_as_halves();
  if (form_.c != form_.d && form_.d == Element::f32) {
    for (std::uint64_t& code : c_) code = std::bit_cast<std::uint32_t>(f16_to_float(code));
    form_.c = Element::f32;
  }
  // `wmma` takes tf32 in steps of four on every GPU.
  const bool is_short =
      before_hopper || (form_.a == Element::tf32 && form_.n > 8 && !form_.is_wgmma);
  const unsigned length = (is_short ? 4 : 8) * form_.operand_run() * (form_.is_sparse ? 2 : 1);
  const int kept_bits = before_hopper ? 24 : 25;
  add_blocks(std::min<unsigned>(length, form_.k), is_fp8 ? 13 : kept_bits);
}

/// Hopper's `mma.sync` has no fp8. It widens the first two elements of each register for one
/// product and the last two for another, starts them from zero, and adds C at the end.
void TileProduct::multiply_as_halves() {
  const std::size_t depth = form_.k;
  const std::size_t run = form_.is_sparse ? 4 : 2;
  const auto widen = [&](std::vector<std::uint64_t>& codes, Element element, std::size_t step) {
    const std::vector<std::uint64_t> narrow = codes;
    for (std::size_t at = 0; at < codes.size(); ++at) {
      const std::size_t k = at / step % depth;
      const std::size_t place = k / run % 2 * depth / 2 + k / (2 * run) * run + k % run;
      codes[at - k * step + place * step] =
          to_f16(real_value(narrow[at], element)) | (narrow[at] & kAbsent);
    }
  };
  widen(a_, form_.a, 1);
  widen(b_, form_.b, form_.n);
  form_.a = form_.b = Element::f16;
  const std::vector<std::uint64_t> given = std::exchange(c_, std::vector<std::uint64_t>(c_.size()));
  add_blocks(depth / 2, 25);
  for (std::size_t at = 0; at < c_.size(); ++at) {
    const double sum = real_value(c_[at], form_.d) + real_value(given[at], form_.c);
    c_[at] = result_code(form_.d == Element::f16 ? sum : static_cast<float>(sum), form_.d, 23);
  }
}

void TileProduct::add_blocks(unsigned length, int kept_bits) {
  split_a_.split(a_, form_.a);
  split_b_.split(b_, form_.b);
  for (unsigned first = 0; first < form_.k; first += length) {
    add_block(first, length, kept_bits, first == 0 ? form_.c : form_.d);
  }
}

void TileProduct::add_block(unsigned first, unsigned count, int kept_bits, Element from) {
  const std::size_t n = form_.n;
  const auto terms = [](const Factors& factors, std::size_t at) {
    return Terms{&factors.significands[at], &factors.exponents[at]};
  };
  split_c_.split(c_, from);
  sums_.resize(c_.size());
  for (std::size_t row = 0; row < form_.m; ++row) {
    sum_row(terms(split_a_, row * form_.k + first), terms(split_b_, first * n),
            terms(split_c_, row * n), count, n, kept_bits, &sums_[row * n]);
  }
  if (split_a_.has_specials || split_b_.has_specials || split_c_.has_specials) {
    add_specials(first, count, from);
  }
  for (std::size_t at = 0; at < c_.size(); ++at) {
    c_[at] = result_code(sums_[at], form_.d, std::min(kept_bits, 23));
  }
}

/// In doubles no sum of finite terms overflows, so one that is not finite is the result.
void TileProduct::add_specials(unsigned first, unsigned count, Element from) {
  const std::size_t n = form_.n;
  std::vector<double> b(count * n);
  for (std::size_t at = 0; at < b.size(); ++at) b[at] = real_value(b_[first * n + at], form_.b);
  std::array<double, kWidestTile> plain;
  for (std::size_t row = 0; row < form_.m; ++row) {
    for (std::size_t column = 0; column < n; ++column) {
      plain[column] = real_value(c_[row * n + column], from);
    }
    for (std::size_t k = 0; k < count; ++k) {
      const std::uint64_t code = a_[row * form_.k + first + k];
      if ((code & kAbsent) != 0) continue;
      const double a = real_value(code, form_.a);
      for (std::size_t column = 0; column < n; ++column) plain[column] += a * b[k * n + column];
    }
    for (std::size_t column = 0; column < n; ++column) {
      if (!std::isfinite(plain[column])) sums_[row * n + column] = plain[column];
    }
  }
}

void TileProduct::multiply_integers() {
  const std::size_t n = form_.n;
  for (std::uint64_t& code : b_) code = whole_value(code, form_.b);
  for (std::uint64_t& code : c_) code = whole_value(code, Element::s32);
  for (std::size_t row = 0; row < form_.m; ++row) {
    for (std::size_t k = 0; k < form_.k; ++k) {
      const std::uint64_t a = whole_value(a_[row * form_.k + k], form_.a);
      for (std::size_t column = 0; column < n; ++column) {
        c_[row * n + column] += a * b_[k * n + column];
      }
    }
  }
  if (!form_.saturates) return;
  for (std::uint64_t& sum : c_) {
    sum = std::clamp<std::int64_t>(static_cast<std::int64_t>(sum), INT32_MIN, INT32_MAX);
  }
}

void TileProduct::multiply_doubles() {
  const auto real = [](std::uint64_t code) { return std::bit_cast<double>(code); };
  for (std::size_t at = 0; at < c_.size(); ++at) {
    double sum = real(c_[at]);
    for (std::size_t k = 0; k < form_.k; ++k) {
      sum =
          std::fma(real(a_[at / form_.n * form_.k + k]), real(b_[k * form_.n + at % form_.n]), sum);
    }
    c_[at] = std::bit_cast<std::uint64_t>(sum);
  }
}

}  // namespace kw::emulator
