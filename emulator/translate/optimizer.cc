#include "emulator/translate/optimizer.h"

#include <llvm/Passes/PassBuilder.h>

#include "support/check.h"

namespace kw::emulator {

struct Optimizer::State {
  explicit State(llvm::TargetMachine& machine) : builder(&machine) {}

  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
};

Optimizer::Optimizer(llvm::TargetMachine& machine) : state_(std::make_unique<State>(machine)) {
  auto& [builder, loops, functions, call_graph, modules] = *state_;
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
}

Optimizer::~Optimizer() = default;

void Optimizer::run(llvm::Function& function, std::string_view pipeline) {
  llvm::FunctionPassManager passes;
  if (llvm::Error error = state_->builder.parsePassPipeline(passes, pipeline)) {
    internal_error(llvm::toString(std::move(error)));
  }
  passes.run(function, state_->functions);
  // Our own passes change functions without telling the analyses.
  state_->functions.clear();
}

}  // namespace kw::emulator
