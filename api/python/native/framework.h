#pragma once

#include "api/python/native/bindings.h"
#include "api/python/native/dlpack_abi.h"
#include "kernwright/argument.h"
#include "kernwright/types.h"

namespace kw::python {

class Framework;

/// A caller's tensor, and where its elements are.
struct TensorView {
  nb::object object;
  const Framework* framework = nullptr;
  LaunchArgument::Described described = {};
  /// What owns the shape and the strides, unless `object` does.
  nb::object capsule;

  /// Throws InputError unless `tensor` is one.
  void read(nb::handle tensor);

  explicit operator bool() const { return framework != nullptr; }
  bool is_on_host() const;
  LaunchArgument argument() const;
};

/// A library of tensors, through its adapter in kernwright/_frameworks.py, which says what each
/// method does. What a repeated call on PyTorch's tensors needs runs no Python code.
class Framework {
 public:
  /// Throws InputError unless the type is a tensor's.
  static const Framework& of(nb::handle type);
  /// That of a call with no tensor.
  static const Framework& fallback();

  /// Fills in the rest of a view that has its object.
  void describe(TensorView& view) const;

  bool is_mutable() const { return is_mutable_; }
  /// Whether its later work waits for what is enqueued on `stream`.
  bool has_streams() const { return has_streams_; }
  void* stream(const TensorView& tensor) const;

  /// Whether its memory is not the whole story, so that the call must go through `call_specially`.
  bool is_special(nb::handle tensor) const;
  nb::object call_specially(nb::handle function, nb::handle arguments, nb::handle out) const;

  /// A function of no arguments, which makes a tensor on the device of `like`.
  nb::object allocator(nb::handle like, const TensorType& type) const;
  bool can_allocate_on_gpu() const { return can_allocate_on_gpu_; }
  nb::object copy(nb::handle tensor) const;
  void assign(nb::handle to, nb::handle from) const;
  void mark_written(nb::handle tensor) const;

 private:
  explicit Framework(nb::object adapter);
  static const Framework& look_up(nb::handle type);

  nb::object adapter_;
  const dlpack::Exchange* exchange_ = nullptr;
  bool is_mutable_;
  bool has_streams_;
  bool can_allocate_on_gpu_;
  /// PyTorch's own functions, or None.
  nb::object is_negated_;
  nb::object is_grad_enabled_;
  /// The variables of torch.autograd.forward_ad.
  nb::object forward_mode_;
  nb::object mark_written_;
  nb::object level_ = nb::steal(PyUnicode_InternFromString("_current_level"));
  nb::object no_level_ = nb::int_(-1);
  nb::object requires_grad_ = nb::steal(PyUnicode_InternFromString("requires_grad"));
};

}  // namespace kw::python
