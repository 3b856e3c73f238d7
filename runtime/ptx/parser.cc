#include "runtime/ptx/parser.h"

#include <fmt/core.h>
#include <llvm/ADT/StringSwitch.h>

#include <bit>

#include "kernwright/error.h"
#include "runtime/ptx/scanner.h"

namespace kw::ptx {
namespace {

constexpr std::size_t kDeepestScope = 256;
/// Far above any memory, and far below an overflow.
constexpr std::uint64_t kMostElements = std::uint64_t{1} << 48;

std::optional<StateSpace> state_space(std::string_view word) {
  return llvm::StringSwitch<std::optional<StateSpace>>(word)
      .Case("reg", StateSpace::reg)
      .Case("param", StateSpace::param)
      .Case("local", StateSpace::local)
      .Case("shared", StateSpace::shared)
      .Cases("global", "tex", StateSpace::global)
      .Case("const", StateSpace::constant)
      .Default(std::nullopt);
}

unsigned type_bits(std::string_view word) {
  return llvm::StringSwitch<unsigned>(word)
      .Case("pred", 1)
      .Cases("b8", "u8", "s8", 8)
      .Cases("b16", "u16", "s16", "f16", "bf16", 16)
      .Cases("b32", "u32", "s32", "f32", "f16x2", "bf16x2", 32)
      .Cases("b64", "u64", "s64", "f64", 64)
      .Case("b128", 128)
      .Default(0);
}

/// `.attribute(.managed)` and its kin change nothing that runs.
void skip_attribute(Scanner& in) {
  in.expect("(");
  if (in.skip_past(')').text.find('(') != std::string_view::npos) in.expect(")");
}

/// The words between the state space and the name.
Variable variable_type(Scanner& in, StateSpace space) {
  Variable variable{.line = in.rest().line, .space = space};
  for (std::string_view word; !(word = in.directive()).empty();) {
    if (word == "align") {
      const std::uint64_t alignment = in.integer();
      if (!std::has_single_bit(alignment)) in.fail("an alignment that is a power of two");
      // After `.ptr` it is that of what the parameter points to.
      if (!variable.is_pointer) variable.alignment = alignment;
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.lanes = word[1] - '0';
    } else if (word == "ptr") {
      variable.is_pointer = true;
    } else if (word == "attribute") {
      skip_attribute(in);
    } else if (variable.type.empty()) {
      variable.type = word;
      variable.bits = type_bits(word);
    }
  }
  if (variable.type.empty()) in.fail("a type");
  return variable;
}

Variable named(Scanner& in, Variable variable) {
  variable.name = in.name();
  if (in.eat("<")) {
    variable.range = in.integer();
    in.expect(">");
  }
  for (std::uint64_t room = kMostElements; in.eat("[");) {
    const Operand extent =
        in.peek() == ']' ? Operand{.kind = Operand::Kind::integer} : in.operand();
    if (extent.kind != Operand::Kind::integer || extent.bits > room ||
        variable.extents.size() > 32) {
      in.fail("an array of a size that memory can hold");
    }
    room /= std::max<std::uint64_t>(extent.bits, 1);
    variable.extents.push_back(extent.bits);
    in.expect("]");
  }
  return variable;
}

template <class Item>
void read_declaration(Scanner& in, StateSpace space, bool is_extern, std::vector<Item>& items) {
  Variable type = variable_type(in, space);
  type.is_extern = is_extern;
  for (bool more = true; more;) {
    Variable variable = named(in, type);
    if (in.eat("=")) {
      const Excerpt start = in.rest();
      in.eat("{") ? void(in.skip_past('}')) : void(in.operand());
      variable.initializer = in.since(start);
    }
    items.emplace_back(std::move(variable));
    more = in.eat(",");
  }
  in.expect(";");
}

std::vector<Variable> parameter_list(Scanner& in) {
  std::vector<Variable> parameters;
  if (!in.eat("(") || in.eat(")")) return parameters;
  do {
    const std::optional<StateSpace> space = state_space(in.directive());
    if (space != StateSpace::param && space != StateSpace::reg) in.fail("'.param' or '.reg'");
    parameters.push_back(named(in, variable_type(in, *space)));
  } while (in.eat(","));
  in.expect(")");
  return parameters;
}

Function read_function(Scanner& in, bool is_kernel) {
  Function function{.line = in.rest().line, .is_kernel = is_kernel};
  if (in.eat(".attribute")) skip_attribute(in);
  if (!is_kernel) function.results = parameter_list(in);
  function.name = in.name();
  function.parameters = parameter_list(in);
  for (std::string_view word; !(word = in.directive()).empty();) {
    if (word == "pragma") in.skip_past(';');
    std::vector<std::uint64_t>& numbers = function.directives[word];
    for (bool more = in.at_number(); more; more = in.eat(",")) numbers.push_back(in.integer());
  }
  if (in.eat(";")) return function;
  in.expect("{");
  function.body = in.skip_past('}');
  return function;
}

SourcePosition read_position(Scanner& in) { return {in.integer(), in.integer(), in.integer()}; }

Location read_location(Scanner& in) {
  Location location{read_position(in)};
  while (in.eat(",")) {
    if (in.name() == "inlined_at") {
      location.inlined_at = read_position(in);
    } else {
      in.operand();
    }
  }
  return location;
}

Label read_label(Scanner& in, std::string_view name) {
  Label label{name};
  if (in.eat(".branchtargets")) {
    label.targets = in.operands(";");
  } else if (in.eat(".callprototype") || in.eat(".calltargets")) {
    in.skip_past(';');
  }
  return label;
}

Statement instruction_or_label(Scanner& in) {
  const Excerpt start = in.rest();
  Instruction instruction;
  if (in.eat("@")) {
    const bool negated = in.eat("!");
    instruction.guard = {.negated = negated, .name = in.name()};
  }
  instruction.opcode = in.name();
  if (!instruction.guard && in.eat(":")) return read_label(in, instruction.opcode);
  while (in.peek() == '.') instruction.modifiers.push_back(in.directive());
  for (bool more = in.peek() != ';'; more; more = in.eat(",")) {
    instruction.operands.push_back(
        instruction.opcode == "call" && in.eat("(")
            ? Operand{.kind = Operand::Kind::list, .parts = in.operands(")")}
            : in.operand());
  }
  instruction.source = in.since(start);
  in.expect(";");
  return instruction;
}

}  // namespace

void reject(int line, const std::string& problem) {
  throw InputError(fmt::format("line {} of the PTX: {}", line, problem));
}

Module parse_module(std::string_view text) {
  Module module;
  Scanner in({text});
  while (!in.rest().text.empty()) {
    std::string_view word = in.directive();
    const bool is_extern = word == "extern";
    if (is_extern || word == "visible" || word == "weak" || word == "common") word = in.directive();
    if (word.empty()) {
      in.expect(";");
    } else if (word == "entry" || word == "func") {
      module.functions.push_back(read_function(in, word == "entry"));
    } else if (const std::optional<StateSpace> space = state_space(word)) {
      read_declaration(in, *space, is_extern, module.variables);
    } else if (word == "version") {
      in.operand();
    } else if (word == "target") {
      module.target = in.name();
      while (in.eat(",")) module.is_debug |= in.name() == "debug";
    } else if (word == "address_size") {
      module.address_bits = in.integer();
    } else if (word == "file") {
      std::string& path = module.files[in.integer()];
      path = in.quoted();
      // LLVM may write the folder and the name apart.
      if (in.peek() == '"') path += "/" + in.quoted();
      while (in.eat(",")) in.integer();
    } else if (word == "alias") {
      const std::vector<Operand> names = in.operands(";");
      if (names.size() != 2) in.fail("two names in '.alias'");
      module.aliases[names[0].name] = names[1].name;
    } else if (word == "section") {
      in.skip_past('{');
      in.skip_past('}');
    } else {
      // Such as `.pragma`, or what a later version adds: the driver is the judge of those.
      in.skip_line();
    }
  }
  return module;
}

std::vector<Statement> parse_body(Excerpt text) {
  std::vector<Statement> statements;
  Scanner in(text);
  std::size_t depth = 0;
  while (!in.rest().text.empty()) {
    if (in.eat(";")) continue;
    if (in.eat("{")) {
      if (++depth > kDeepestScope) in.fail("braces that are nested less deeply");
      statements.emplace_back(Brace::open);
    } else if (depth != 0 && in.eat("}")) {
      --depth;
      statements.emplace_back(Brace::close);
    } else if (in.peek() != '.') {
      statements.push_back(instruction_or_label(in));
    } else {
      const bool is_extern = in.eat(".extern");
      const std::string_view word = in.directive();
      if (const std::optional<StateSpace> space = state_space(word)) {
        read_declaration(in, *space, is_extern, statements);
      } else if (word == "loc") {
        statements.emplace_back(read_location(in));
      } else if (word == "pragma") {
        in.skip_past(';');
      } else {
        reject(in.rest().line, fmt::format("'.{}' has no place in a function", word));
      }
    }
  }
  if (depth != 0) in.expect("}");
  return statements;
}

Operand parse_initializer(Excerpt text) { return Scanner(text).operand(); }

}  // namespace kw::ptx
