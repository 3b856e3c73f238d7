#include "emulator/ptx/initializer.h"

#include <bit>
#include <cstring>

#include "emulator/unsupported.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator::ptx {
namespace {

/// Host code reaches its variables with 32-bit offsets.
constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 30;

bool is_literal(const Operand& operand) {
  using Kind = Operand::Kind;
  return operand.kind == Kind::integer || operand.kind == Kind::single ||
         operand.kind == Kind::real;
}

}  // namespace

std::uint64_t literal_bits(const Operand& number, unsigned bits) {
  if (number.kind == Operand::Kind::real && bits == 32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(number.bits)));
  }
  if (number.kind == Operand::Kind::single && bits == 64) {
    return std::bit_cast<std::uint64_t>(
        double{std::bit_cast<float>(static_cast<std::uint32_t>(number.bits))});
  }
  return number.bits;
}

Initializer::Initializer(const syntax::Variable& variable)
    : line_(variable.line), width_((variable.bits + 7) / 8), size_(variable.bytes()) {
  Operand all;
  std::vector<std::uint64_t> extents = variable.extents;
  if (variable.initializer) all = syntax::parse_initializer(*variable.initializer);
  if (variable.lanes > 1) extents.push_back(variable.lanes);
  if (!extents.empty() && extents[0] == 0) {
    extents[0] = all.parts.size();
    size_ = width_;
    for (const std::uint64_t extent : extents) size_ = llvm::SaturatingMultiply(size_, extent);
  }
  if (size_ > kLargestVariable) {
    unsupported("a variable of over 1 GiB, such as '" + std::string(variable.name) + "'");
  }
  if (variable.initializer) place(all, extents, 0);
}

void Initializer::place(const Operand& value, llvm::ArrayRef<std::uint64_t> extents,
                        std::uint64_t index) {
  if (extents.empty()) return place_scalar(value, index * width_);
  if (value.kind != Operand::Kind::vector || value.parts.size() > extents[0]) {
    syntax::reject(line_, "the initialiser does not fit its array");
  }
  index *= extents[0];
  for (const Operand& part : value.parts) place(part, extents.drop_front(), index++);
}

void Initializer::place_scalar(const Operand& value, std::uint64_t offset) {
  start_.resize(std::max<std::size_t>(start_.size(), offset + width_));
  // In an array of bytes, an address is written as eight masks of it: 0xff(a), 0xff00(a) and so on.
  const bool masked =
      value.kind == Operand::Kind::applied && value.parts[0].kind == Operand::Kind::integer;
  const Operand& whole = masked ? value.parts[1] : value;
  const std::uint64_t mask = masked ? value.parts[0].bits : ~std::uint64_t{0};
  if (is_literal(whole)) {
    const std::uint64_t bits =
        (literal_bits(whole, 8 * width_) & mask) >> std::countr_zero(mask) % 64;
    std::memcpy(&start_[offset], &bits, std::min<std::size_t>(width_, sizeof bits));
  } else if ((mask & 1) != 0) {
    const bool overlaps = !addresses_.empty() && addresses_.back().first + 8 > offset;
    if (overlaps || offset + 8 > size_ || (!masked && width_ != 8)) {
      syntax::reject(line_, "the initialiser has no room for an address of 8 bytes");
    }
    start_.resize(offset + 8);
    addresses_.emplace_back(offset, whole);
  }
}

llvm::Type* Initializer::type(llvm::LLVMContext& context) const {
  llvm::Constant* zero = llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), 0);
  return value(context, [&](const Operand&) { return zero; })->getType();
}

llvm::Constant* Initializer::value(
    llvm::LLVMContext& context, llvm::function_ref<llvm::Constant*(const Operand&)> address) const {
  std::vector<llvm::Constant*> fields;
  std::uint64_t done = 0;
  const auto add_bytes = [&](std::uint64_t end) {
    fields.push_back(llvm::ConstantDataArray::getString(
        context, llvm::StringRef(start_).slice(done, end), /*AddNull=*/false));
  };
  for (const auto& [offset, operand] : addresses_) {
    add_bytes(offset);
    fields.push_back(address(operand));
    done = offset + 8;
  }
  add_bytes(start_.size());
  fields.push_back(llvm::Constant::getNullValue(
      llvm::ArrayType::get(llvm::Type::getInt8Ty(context), size_ - start_.size())));
  return llvm::ConstantStruct::getAnon(context, fields, /*Packed=*/true);
}

}  // namespace kw::emulator::ptx
