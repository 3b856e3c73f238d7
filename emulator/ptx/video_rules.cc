#include <array>

#include "emulator/ptx/arithmetic.h"

// The video instructions take bytes, halves or words out of their sources, compute with them in 64
// bits, and then merge the results into the third source or accumulate them there.
namespace kw::emulator::ptx {
namespace {

using llvm::Value;

enum class Video : std::uint8_t { add, sub, average, distance, min, max, left, right, compare };

Operand whole_register(const Operand& operand) {
  Operand whole = operand;
  whole.component = {};
  return whole;
}

class VideoInstruction {
 public:
  VideoInstruction(Instruction& in, Video op) : in_(in), builder_(in.builder()), op_(op) {
    const auto take_sign = [&] { return is_signed(in.take_integer_type().number); };
    if (op != Video::compare) signed_result_ = take_sign();
    signed_sources_ = {take_sign(), take_sign()};
    saturates_ = in.take("sat");
    if (op == Video::compare) choice_ = in.take_required({"eq", "ne", "lt", "le", "gt", "ge"});
    if (op == Video::left || op == Video::right) choice_ = in.take_required({"wrap", "clamp"});
  }

  /// `.b1` is a byte of a source, and `.h1` a half. The forms that are refused do not do on an H100
  /// what the PTX ISA says.
  void translate_scalar() {
    const auto source = [&](std::size_t side) {
      const std::string_view part = in_.operand(1 + side).component;
      if (part.empty()) return widened(word(1 + side), signed_sources_.at(side));
      const unsigned bits = part[0] == 'b' ? 8 : 16;
      in_.require(part.size() == 2 && static_cast<unsigned>(part[1] - '0') < 32 / bits);
      return widened(in_.extract(word(1 + side), part[1] - '0', bits), signed_sources_.at(side));
    };
    in_.require(in_.operand(0).component.empty());
    in_.require(op_ != Video::add || !saturates_ || signed_result_ || signed_sources_[0]);
    Value* result = in_.extract(apply(source(0), source(1), 32), 0, 32);
    in_.write(in_.take("add") ? builder_.CreateAdd(result, word(3)) : result);
  }

  /// The digits of `.b7531` name a lane of both sources together for each lane, from the highest.
  /// On the result they name the lanes that are kept.
  void translate_lanes(unsigned lanes) {
    const unsigned bits = 32 / lanes;
    const bool accumulates = in_.take("add");
    Value* both = in_.join({word(1), word(2)});
    const auto source = [&](unsigned side, unsigned lane) {
      const std::string_view digits = in_.operand(1 + side).component;
      in_.require(digits.empty() || digits.size() == lanes + 1);
      const unsigned index = digits.empty() ? side * lanes + lane : digits[lanes - lane] - '0';
      in_.require(index < 2 * lanes);
      return widened(in_.extract(both, index, bits), signed_sources_.at(side));
    };
    const std::string_view kept = in_.operand(0).component;
    Value* result = word(3);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (!kept.empty() && kept.find(static_cast<char>('0' + lane)) == std::string_view::npos)
        continue;
      Value* value = apply(source(0, lane), source(1, lane), bits);
      result = accumulates ? builder_.CreateAdd(result, in_.extract(value, 0, 32))
                           : merged(result, value, lane, bits);
    }
    in_.write(whole_register(in_.operand(0)), result);
  }

 private:
  Value* word(std::size_t index) { return in_.read(whole_register(in_.operand(index)), kB32); }
  Value* widened(Value* value, bool sign) {
    return builder_.CreateIntCast(value, builder_.getInt64Ty(), sign);
  }

  Value* merged(Value* into, Value* value, unsigned place, unsigned bits) {
    const std::uint64_t mask = llvm::maxUIntN(bits) << place * bits;
    Value* field = builder_.CreateShl(in_.extract(value, 0, 32), std::uint64_t{place} * bits);
    return builder_.CreateOr(builder_.CreateAnd(into, ~mask & 0xffff'ffff),
                             builder_.CreateAnd(field, mask));
  }

  Value* apply(Value* a, Value* b, unsigned bits) {
    Value* result = primary(a, b);
    return saturates_ ? saturated(builder_, result, bits, signed_result_) : result;
  }

  Value* primary(Value* a, Value* b) {
    using R = llvm::CmpInst;
    const auto count = [&] {
      return choice_ == 0 ? builder_.CreateAnd(b, 31) : at_most(builder_, b, 32);
    };
    switch (op_) {
      case Video::add:
        return builder_.CreateAdd(a, b);
      case Video::sub:
        return builder_.CreateSub(a, b);
      case Video::average: {
        // A half rounds away from zero.
        Value* sum = builder_.CreateAdd(a, b);
        return builder_.CreateAShr(
            builder_.CreateAdd(sum, widened(builder_.CreateIsNotNeg(sum), false)), 1);
      }
      case Video::distance:
        return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::abs, builder_.CreateSub(a, b),
                                              builder_.getFalse());
      case Video::min:
        return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
      case Video::max:
        return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, a, b);
      case Video::left:
        // The hardware keeps 34 bits.
        return widened(in_.extract(builder_.CreateShl(a, count()), 0, 34), true);
      case Video::right:
        return builder_.CreateAShr(a, count());
      case Video::compare:
        break;
    }
    constexpr std::array kRelations = {R::ICMP_EQ,  R::ICMP_NE,  R::ICMP_SLT,
                                       R::ICMP_SLE, R::ICMP_SGT, R::ICMP_SGE};
    return widened(builder_.CreateICmp(kRelations.at(choice_), a, b), false);
  }

  Instruction& in_;
  Builder& builder_;
  Video op_;
  bool signed_result_ = false;
  std::array<bool, 2> signed_sources_ = {};
  bool saturates_ = false;
  /// The relation of a comparison, or how a shift bounds its count.
  std::size_t choice_ = 0;
};

template <Video Op, unsigned Lanes = 1>
void video(Instruction& in) {
  VideoInstruction instruction(in, Op);
  Lanes == 1 ? instruction.translate_scalar() : instruction.translate_lanes(Lanes);
}

constexpr auto kVideoRules = std::to_array<Rule>({
    {"vadd", video<Video::add>},
    {"vsub", video<Video::sub>},
    {"vabsdiff", video<Video::distance>},
    {"vmin", video<Video::min>},
    {"vmax", video<Video::max>},
    {"vshl", video<Video::left>},
    {"vshr", video<Video::right>},
    {"vset", video<Video::compare>},
    {"vadd2", video<Video::add, 2>},
    {"vsub2", video<Video::sub, 2>},
    {"vavrg2", video<Video::average, 2>},
    {"vabsdiff2", video<Video::distance, 2>},
    {"vmin2", video<Video::min, 2>},
    {"vmax2", video<Video::max, 2>},
    {"vset2", video<Video::compare, 2>},
    {"vadd4", video<Video::add, 4>},
    {"vsub4", video<Video::sub, 4>},
    {"vavrg4", video<Video::average, 4>},
    {"vabsdiff4", video<Video::distance, 4>},
    {"vmin4", video<Video::min, 4>},
    {"vmax4", video<Video::max, 4>},
    {"vset4", video<Video::compare, 4>},
});

}  // namespace

std::span<const Rule> video_rules() { return kVideoRules; }

}  // namespace kw::emulator::ptx
