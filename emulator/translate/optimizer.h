#pragma once

#include <memory>
#include <string_view>

namespace llvm {
class Function;
class TargetMachine;
}  // namespace llvm

namespace kw::emulator {

/// Runs LLVM's function passes.
class Optimizer {
 public:
  explicit Optimizer(llvm::TargetMachine& machine);
  ~Optimizer();

  /// `pipeline` is written as for `opt -passes`.
  void run(llvm::Function& function, std::string_view pipeline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kw::emulator
