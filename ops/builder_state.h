#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>

#include "ir/sized_call.h"
#include "kernwright/builder.h"

namespace kw {
inline namespace dsl {

/// The graph that a builder and its tensors share, and the only way into the public handles.
struct BuilderState {
  using Arguments = decltype(syntax::Call::attributes);

  GraphBuilder graph;

  /// Applies an op in `state`, or else in the builder that its tensor operands come from.
  static Tensor call(std::string_view op, const std::vector<Operand>& operands,
                     Arguments attributes, std::shared_ptr<BuilderState> state = {});
  static Tensor call_in(const std::shared_ptr<BuilderState>& state, std::string_view op,
                        const syntax::Call& call);
  static Tensor tensor(std::shared_ptr<BuilderState> state, NodeId node);

  static syntax::Term term(const Number& number);
  static IntList list(const Axes& axes, const Tensor& of);
  /// Fails if the tensor is another builder's.
  NodeId node(const Tensor& tensor) const;
};

}  // namespace dsl
}  // namespace kw
