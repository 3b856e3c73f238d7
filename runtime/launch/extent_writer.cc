#include "runtime/launch/extent_writer.h"

#include <fmt/core.h>

#include <algorithm>

namespace kw {

std::string ExtentWriter::define(const std::string& instruction) {
  std::string name = fmt::format("%n{}", count_++);
  text_ += fmt::format("  {} = {}\n", name, instruction);
  return name;
}

std::string ExtentWriter::size(const Size& size) {
  const auto index = std::ranges::find(sizes_, size.name, &Size::name) - sizes_.begin();
  return define("load i64, ptr " +
                define(fmt::format("getelementptr i64, ptr %sizes, i64 {}", index)));
}

std::string ExtentWriter::add(const std::string& a, const std::string& b) {
  return a == "0" ? b : define(fmt::format("add i64 {}, {}", a, b));
}

std::string ExtentWriter::multiply(const std::string& a, const std::string& b) {
  return a == "1" ? b : define(fmt::format("mul i64 {}, {}", a, b));
}

std::string ExtentWriter::apply(Atom::Kind kind, const std::string& a, const std::string& b) {
  if (kind != Atom::Kind::minimum) {
    return define(
        fmt::format("{} i64 {}, {}", kind == Atom::Kind::quotient ? "udiv" : "urem", a, b));
  }
  const std::string is_less = define(fmt::format("icmp slt i64 {}, {}", a, b));
  return define(fmt::format("select i1 {}, i64 {}, i64 {}", is_less, a, b));
}

}  // namespace kw
