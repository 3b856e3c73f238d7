#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "kernwright/error.h"
#include "kernwright/foreign.h"
#include "kernwright/verify.h"

namespace kw {

/// Your own code that launches a kernel: a lambda or a function.
///
/// It takes the kernel's inputs and then those of its outputs that are not in place: a device
/// pointer, of any type, for each tensor, and the value of each scalar. It may take a stream last.
/// Or it takes `(std::span<void* const>, void* stream)`, in which a scalar is a pointer to it.
class Callable {
 public:
  using General = std::function<void(std::span<void* const> arguments, void* stream)>;

  template <class Function>
    requires requires(Function function) { std::function{function}; }
  Callable(Function function) : call_(adapt(std::function{std::move(function)})) {}

  void operator()(std::span<void* const> arguments, void* stream) const {
    call_(arguments, stream);
  }

 private:
  template <class T>
  static T argument(void* given) {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(given);
    } else {
      return *static_cast<const T*>(given);
    }
  }

  static General adapt(General function) { return function; }

  template <class Result, class... Parameters>
  static General adapt(std::function<Result(Parameters...)> function) {
    return [function](std::span<void* const> arguments, void* stream) {
      const std::size_t count = arguments.size();
      if (sizeof...(Parameters) != count && sizeof...(Parameters) != count + 1) {
        throw InputError("the callable takes " + std::to_string(sizeof...(Parameters)) +
                         " argument(s), but the kernel has " + std::to_string(count));
      }
      [&]<std::size_t... index>(std::index_sequence<index...>) {
        function(argument<std::remove_cvref_t<Parameters>>(index < count ? arguments[index]
                                                                         : stream)...);
      }(std::index_sequence_for<Parameters...>());
    };
  }

  General call_;
};

/// Verifies what `launch` does, with the kernel as its specification. It is called many times, on
/// this thread, so `timeout_seconds` does not apply. With no GPU the program must run under
/// `kernwright sanitize`; otherwise the result is skipped.
Result verify(const Kernel& specification, const Callable& launch,
              const VerifyOptions& options = {}, const Assumptions& assume = {});

}  // namespace kw
