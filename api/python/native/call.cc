// One call of an executable on a caller's tensors.
//
// A tensor on the GPU that fits its declaration is used where it lies. Any other is staged: one on
// the host in a buffer of ours, and one that is strided otherwise, misaligned or under a result in
// a copy that its framework makes, in stream order. Such copies are contiguous, so where an input
// declares strides of its own and does not have them, the call goes to a contiguous variant.

#include "api/python/native/call.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "api/cpp/dlpack_tensor.h"
#include "api/cpp/watched_run.h"
#include "api/python/native/call_arguments.h"
#include "api/python/native/host_copy.h"
#include "api/python/native/released_gil.h"

namespace kw::python {
namespace {

class Call {
 public:
  Call(CompiledKernel& kernel, const nb::tuple& inputs, nb::handle out)
      : kernel_(kernel), given_(kernel, inputs, out) {}

  nb::object run(nb::handle self, const nb::tuple& arguments, nb::handle out) {
    for (const Operand& operand : operands_) {
      const TensorView& view = operand.view;
      if (!view) continue;
      if (view.framework->is_special(view.object)) {
        return view.framework->call_specially(self, arguments, out);
      }
      if (lead_ == nullptr || (lead_->is_on_host() && !view.is_on_host())) lead_ = &view;
    }
    if (!repeats_last_call()) check_and_stage();
    for (std::size_t i = input_count_; i < operands_.size(); ++i) {
      if (operands_[i].view) continue;
      operands_[i] = {.view = allocate(i, plan_->specs[i].type), .is_new = true};
    }
    launch();
    return results();
  }

 private:
  const CallChecker& checker() const { return loaded_->checker(); }

  template <class Action>
  void for_each_given(Action action) {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].view) checker().blaming(i, plan_->sizes, [&] { action(i); });
    }
  }

  /// Whether the last call's checks hold for this one, so that nothing is staged.
  bool repeats_last_call() {
    const CheckedCall& last = kernel_.last_call;
    if (last.plan == nullptr || !given_.has_signature(last.signature)) return false;
    loaded_ = last.loaded;
    plan_ = last.plan;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (checker().is_written(i) && operands_[i].view && overlaps_another(i)) return false;
    }
    return true;
  }

  void check_and_stage() {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (operands_[i].view) arguments_[i] = operands_[i].view.argument();
    }
    choose_variant();
    for_each_given([&](std::size_t i) { check_operand(i); });
    check_results_are_apart();
    bool has_copies = false;
    for_each_given([&](std::size_t i) { has_copies |= stage(i); });
    if (!has_copies) kernel_.last_call = {given_.signature(), loaded_, plan_};
  }

  void choose_variant() {
    loaded_ = &kernel_.loaded_for(lead_, false);
    if (kernel_.has_contiguous_variant() && !has_declared_layouts()) {
      loaded_ = &kernel_.loaded_for(lead_, true);
    }
    plan_ = loaded_->plan_for(arguments_);
  }

  /// Whether each input that declares strides or an offset can be used as it is.
  bool has_declared_layouts() {
    try {
      plan_ = loaded_->plan_for(arguments_);
      for (std::size_t i = 0; i < input_count_; ++i) {
        if (loaded_->is_contiguous(i)) continue;
        check_type(operands_[i].view.described, plan_->specs[i].type);
        if (!fits(i) || is_under_result(i)) return false;
      }
      return true;
    } catch (const InputError&) {
      // A stride may be outside its size's range. Any other mistake is found again.
      return false;
    }
  }

  bool is_empty(std::size_t i) const { return plan_->specs[i].storage_elements == 0; }

  bool fits(std::size_t i) const {
    const TensorView& view = operands_[i].view;
    const TensorSpec& spec = plan_->specs[i];
    return is_empty(i) ||
           (has_strides(view.described, spec) &&
            (view.is_on_host() || loaded_->is_aligned(i, storage_start(view.described, spec))));
  }

  void check_operand(std::size_t i) const {
    const TensorView& view = operands_[i].view;
    const TensorSpec& spec = plan_->specs[i];
    check_type(view.described, spec.type);
    if (i >= input_count_ && !view.framework->is_mutable()) {
      throw InputError("it cannot be written to; leave `out` out");
    }
    if (!view.is_on_host()) check_place(view.described, loaded_->device());
    if (is_empty(i)) return;
    if (view.described.data == nullptr) throw InputError("it has no memory");
    // Only foreign code gets here with them, and it has no other variant.
    if (!loaded_->is_contiguous(i)) check_strides(view.described, spec);
    if (!checker().is_written(i) || !view.framework->is_mutable()) return;
    if (is_read_only(view.described)) throw InputError("it is written, but is read-only");
    for (int axis = 0; view.described.strides != nullptr && axis < view.described.rank; ++axis) {
      if (view.described.strides[axis] == 0 && spec.type.shape[axis] > 1) {
        throw InputError("it is written, but its elements share memory");
      }
    }
  }

  /// Whether both have their declared strides, and lie in memory that overlaps.
  bool overlap(std::size_t a, std::size_t b) const {
    if (a == b || !operands_[a].view || !operands_[b].view) return false;
    const auto span = [&](std::size_t i) {
      const TensorSpec& spec = plan_->specs[i];
      const auto start =
          reinterpret_cast<std::uintptr_t>(storage_start(operands_[i].view.described, spec));
      const int width = size_of(spec.type.dtype);
      return std::pair(start + spec.offset * width, start + spec.storage_elements * width);
    };
    const auto [a_begin, a_end] = span(a);
    const auto [b_begin, b_end] = span(b);
    const auto is_as_declared = [&](std::size_t i) {
      const LaunchArgument::Described& tensor = operands_[i].view.described;
      return !is_empty(i) && std::cmp_equal(tensor.rank, plan_->specs[i].strides.size()) &&
             has_strides(tensor, plan_->specs[i]);
    };
    return a_begin < b_end && b_begin < a_end && is_as_declared(a) && is_as_declared(b);
  }

  bool overlaps_another(std::size_t i) const {
    for (std::size_t other = 0; other < operands_.size(); ++other) {
      if (overlap(i, other)) return true;
    }
    return false;
  }

  bool is_under_result(std::size_t i) const {
    for (std::size_t other = 0; other < operands_.size(); ++other) {
      if (checker().is_written(other) && overlap(i, other)) return true;
    }
    return false;
  }

  void check_results_are_apart() const {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (!checker().is_written(i) || !operands_[i].view) continue;
      if (operands_[i].view.framework->is_mutable() && is_under_result(i)) {
        checker().blame(i, plan_->sizes, InputError("it overlaps another tensor that is written"));
      }
    }
  }

  /// Whether it has made a copy.
  bool stage(std::size_t i) {
    Operand& operand = operands_[i];
    const Framework& framework = *operand.view.framework;
    const bool is_written = checker().is_written(i);
    if (is_written && !framework.is_mutable()) {
      operand.is_new = true;
    } else if (operand.view.is_on_host() || (fits(i) && (is_written || !is_under_result(i)))) {
      return false;
    } else if (is_written) {
      operand.original = operand.view.object;
    }
    if (!loaded_->is_contiguous(i) && !fits(i)) {
      throw InputError("it is not aligned as the kernel's code needs");
    }
    operand.view.read(framework.copy(operand.view.object));
    if (!is_empty(i)) check_strides(operand.view.described, plan_->specs[i]);
    return true;
  }

  /// Beside the leading tensor, and of its kind. `slot` is an argument, or one more.
  TensorView allocate(std::size_t slot, const TensorType& type) {
    const Framework& framework = lead_ != nullptr ? *lead_->framework : Framework::fallback();
    std::vector<nb::object>& allocators = plan_->allocators[{&framework, !is_on_gpu()}];
    allocators.resize(operands_.size() + 1);
    if (!allocators[slot]) {
      allocators[slot] = framework.allocator(lead_ != nullptr ? lead_->object : nb::none(), type);
    }
    const nb::object allocator = allocators[slot];
    TensorView view;
    view.read(allocator());
    // A mode of PyTorch's may have made a tensor with no memory, and a subclass anything.
    check_type(view.described, type);
    if (view.described.data == nullptr && element_count(type.shape) != 0) {
      throw InputError(fmt::format("a new tensor for '{}' has no memory", kernel_.kernel().name()));
    }
    return view;
  }

  bool is_on_gpu() const { return lead_ != nullptr && !lead_->is_on_host(); }

  void launch() {
    const Executable& executable = loaded_->executable();
    const Device& device = executable.device();
    void* const stream = is_on_gpu() ? lead_->framework->stream(*lead_) : nullptr;
    TensorView workspace;
    if (plan_->workspace_bytes != 0 && is_on_gpu() && lead_->framework->can_allocate_on_gpu()) {
      workspace = allocate(operands_.size(),
                           {DType::u8, {static_cast<std::int64_t>(plan_->workspace_bytes)}});
    }
    // Nothing orders one framework's work with another's, or with the host's, but waiting.
    bool waits = !is_on_gpu() || !lead_->framework->has_streams();
    std::vector<void*> other_streams;
    for (const Operand& operand : operands_) {
      const TensorView& view = operand.view;
      if (!view || (!view.is_on_host() && view.framework == lead_->framework)) continue;
      waits = true;
      if (!view.is_on_host()) other_streams.push_back(view.framework->stream(view));
    }

    const ReleasedGil released;
    for (void* const other : other_streams) device.synchronize(other);
    point_to_storage(device);
    if (kernel_.kernel().graph().implementation && device.is_emulator()) {
      run_watched(executable, kernel_.options(), arguments_);
    }
    if (workspace) {
      const TensorSpec bytes{.type = {DType::u8}};
      executable.launch(
          arguments_, {storage_start(workspace.described, bytes), plan_->workspace_bytes}, stream);
    } else {
      executable.launch(arguments_, stream);
    }
    if (!waits) return;
    device.synchronize(stream);
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (const Operand& operand = operands_[i]; operand.buffer && checker().is_written(i)) {
        download_tensor(*operand.buffer, plan_->specs[i], operand.view.described);
      }
    }
  }

  /// Turns `arguments_` into pointers and numbers, which the launch need not check again.
  void point_to_storage(const Device& device) {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      Operand& operand = operands_[i];
      const TensorSpec& spec = plan_->specs[i];
      if (!operand.view) continue;
      if (is_empty(i)) {
        arguments_[i] = nullptr;
      } else if (operand.view.is_on_host()) {
        operand.buffer = device.allocate(spec.storage_elements * size_of(spec.type.dtype));
        if (i < input_count_) upload_tensor(operand.view.described, spec, *operand.buffer);
        arguments_[i] = operand.buffer->data();
      } else {
        arguments_[i] = storage_start(operand.view.described, spec);
      }
    }
    arguments_.resize(operands_.size(), nullptr);
    arguments_.insert(arguments_.end(), plan_->sizes.begin(), plan_->sizes.end());
  }

  nb::object results() {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      Operand& operand = operands_[i];
      if (operand.original) {
        operand.view.framework->assign(operand.original, operand.view.object);
        operand.view.object = operand.original;
      } else if (checker().is_written(i) && !operand.is_new) {
        operand.view.framework->mark_written(operand.view.object);
      }
    }
    std::size_t next = input_count_;
    const auto result = [&](const TensorSpec& output) {
      return operands_[output.into ? *output.into : next++].view.object;
    };
    if (kernel_.outputs().size() == 1) return result(kernel_.outputs().front());
    nb::list all;
    for (const TensorSpec& output : kernel_.outputs()) all.append(result(output));
    return nb::tuple(all);
  }

  CompiledKernel& kernel_;
  CallArguments given_;
  std::vector<Operand>& operands_ = given_.operands;
  std::vector<LaunchArgument>& arguments_ = given_.values;
  std::size_t input_count_ = kernel_.kernel().graph().inputs.size();
  LoadedKernel* loaded_ = nullptr;
  /// The first tensor on a GPU, else the first of all. It decides the device, the stream and the
  /// kind of the results.
  const TensorView* lead_ = nullptr;
  std::shared_ptr<Plan> plan_;
};

}  // namespace

nb::object call(CompiledKernel& kernel, nb::handle self, const nb::tuple& arguments,
                nb::handle out) {
  const std::size_t bound = kernel.bound.size();
  const bool is_short =
      bound != 0 && arguments.size() + bound == kernel.kernel().graph().inputs.size();
  const nb::tuple all = is_short ? nb::borrow<nb::tuple>(arguments + kernel.bound) : arguments;
  return Call(kernel, all, out).run(self, all, out);
}

}  // namespace kw::python
