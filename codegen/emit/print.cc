#include <fmt/core.h>

#include "codegen/emit/emit.h"
#include "codegen/emit/expression.h"

namespace kw::kir {
namespace {

std::string type_name(const Type& type) {
  const std::string_view dtype = to_string(type.dtype);
  if (type.form == Form::vector) return fmt::format("{}x{}", dtype, type.width);
  if (type.form == Form::state) return fmt::format("{}<{}>", type.reducer.name(), dtype);
  return std::string(dtype);
}

std::string typed_name(const Expr& variable, const IntList& extents) {
  return fmt::format("{}: {}{}", spell(variable), type_name(variable->type),
                     spell_extents(extents));
}

std::string first_line(const Stmt& stmt) {
  const auto initial = [](const Expr& value) { return value ? " = " + spell(value) : ""; };
  return stmt.match([](const Comment& s) { return "# " + s.text; },
                    [&](const Declare& s) {
                      return (s.is_constant ? "let " : "var ") + typed_name(s.variable, s.extents) +
                             initial(s.initial);
                    },
                    [&](const Assign& s) { return spell(s.place) + initial(s.value); },
                    [](const Evaluate& s) { return spell(s.effect); },
                    [](const Barrier&) { return std::string("barrier"); },
                    [](const Branch& s) { return "if " + spell(s.condition); },
                    [&](const Loop& s) {
                      if (s.is_unrolled) return "unroll " + spell(s.condition);
                      return fmt::format("loop {}{} while {} step {}", spell(s.counter),
                                         initial(s.start), spell(s.condition), s.step);
                    });
}

void print_block(std::string& out, const Block& body, int depth) {
  for (const Stmt& stmt : body) {
    out += std::string(2 * depth, ' ') + first_line(stmt) + '\n';
    if (stmt.body() != nullptr) print_block(out, *stmt.body(), depth + 1);
  }
}

}  // namespace

std::string print_function(const Function& kernel) {
  std::string out = fmt::format("kernel {} threads={}\n", kernel.name, kernel.block_threads);
  for (const Parameter& parameter : kernel.parameters) {
    out += fmt::format("  {} {}\n",
                       parameter.is_written                             ? "writes"
                       : parameter.variable->type.form == Form::pointer ? "reads"
                                                                        : "takes",
                       typed_name(parameter.variable, {}));
  }
  for (const auto& [variable, extent] : kernel.extents) {
    out += fmt::format("  takes {} = {}\n", typed_name(variable, {}), to_string(extent));
  }
  for (const SharedArray& shared : kernel.shared) {
    out += fmt::format("  shared {}\n", typed_name(shared.array, shared.extents));
  }
  print_block(out, kernel.body, 1);
  return out;
}

}  // namespace kw::kir
