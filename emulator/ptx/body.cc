#include "emulator/ptx/body.h"

#include "emulator/ptx/instruction.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator::ptx {
namespace {

using Labels = std::vector<const syntax::Label*>;

/// For each scope, in the order in which they open. A branch may name a label that comes later.
std::deque<Labels> labels_by_scope(std::span<const syntax::Statement> statements) {
  std::deque<Labels> scopes(1);
  std::vector<Labels*> open = {&scopes.back()};
  for (const syntax::Statement& statement : statements) {
    if (const auto* label = std::get_if<syntax::Label>(&statement)) open.back()->push_back(label);
    const auto* brace = std::get_if<syntax::Brace>(&statement);
    if (brace == nullptr) continue;
    *brace == syntax::Brace::open ? open.push_back(&scopes.emplace_back()) : open.pop_back();
  }
  return scopes;
}

struct StatementTranslator {
  void operator()(syntax::Brace brace) {
    if (brace == syntax::Brace::close) return frame.close_scope();
    frame.open_scope();
    for (const syntax::Label* label : labels.front()) frame.declare(*label);
    labels.pop_front();
  }

  void operator()(const syntax::Variable& variable) const { frame.declare(variable); }

  void operator()(const syntax::Location& location) const { lines.follow(location); }

  void operator()(const syntax::Label& label) const {
    const Symbol& symbol = *frame.find(label.name);
    if (symbol.label != &label) {
      syntax::reject(line, "the name of the label '" + std::string(label.name) + "' is used twice");
    }
    frame.continue_in(*symbol.block);
  }

  void operator()(const syntax::Instruction& source) {
    Builder& builder = frame.builder();
    line = source.source.line;
    builder.SetCurrentDebugLocation(lines.at(line));
    if (builder.GetInsertBlock()->getTerminator() != nullptr) frame.continue_in(*frame.add_block());
    Instruction instruction(source, frame);
    if (!source.guard) return instruction.translate();
    llvm::BasicBlock* guarded = frame.add_block();
    llvm::BasicBlock* after = frame.add_block();
    builder.CreateCondBr(instruction.read(*source.guard, kPredicate), guarded, after);
    frame.continue_in(*guarded);
    instruction.translate();
    frame.continue_in(*after);
  }

  Frame& frame;
  Lines& lines;
  std::deque<Labels> labels;
  int line = 1;
};

}  // namespace

void translate_body(Frame& frame, std::span<const syntax::Statement> statements, Lines& lines) {
  StatementTranslator translator{frame, lines, labels_by_scope(statements)};
  // In the first block, no register has a value yet.
  frame.continue_in(*frame.add_block());
  translator(syntax::Brace::open);
  for (const syntax::Statement& statement : statements) std::visit(translator, statement);
  translator(syntax::Brace::close);
  frame.continue_in(frame.end());
}

}  // namespace kw::emulator::ptx
