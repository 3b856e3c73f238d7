#include "runtime/foreign/call_wrapper.h"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "ir/implementation.h"
#include "runtime/foreign/cpp_types.h"

namespace kw::foreign {
namespace {

/// Buffers go as pointers to their own types, so that overloads and templates see those. Failing
/// that, they become whatever the function takes, as a kernel's would.
constexpr std::string_view kCallHelpers = R"(
#include <cstring>
#include <type_traits>
namespace kw_calls {
struct AnyPointer {
  void* address;
  template <class T> operator T*() const { return static_cast<T*>(address); }
};
template <class T> using AnyFor = std::conditional_t<true, AnyPointer, T>;
template <class T> T from_bits(unsigned long long bits) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}
template <class Call, class... Arguments> cudaError_t code_of(Call call, Arguments... arguments) {
  if constexpr (std::is_same_v<decltype(call(arguments...)), cudaError_t>) {
    return call(arguments...);
  } else {
    call(arguments...);
    return cudaSuccess;
  }
}
template <class Fits, class Call, class... T> cudaError_t make(Fits, Call call, T*... pointers) {
  if constexpr (!std::is_invocable_v<Fits, T*...> &&
                std::is_invocable_v<Fits, AnyFor<T>...>) {
    return code_of(call, AnyPointer{pointers}...);
  } else {
    return code_of(call, pointers...);
  }
}
}
)";

class CallWriter {
 public:
  explicit CallWriter(const Program& program) : program_(program) {}

  std::string statement(const Launch& call) {
    pointers_.clear();
    std::vector<std::string> arguments = texts(call.arguments);
    if (call.stream_at)
      arguments.insert(arguments.begin() + *call.stream_at, "cudaStream_t(kw_stream)");
    std::vector<std::string> parameters;
    std::string pointers;
    for (const std::string& pointer : pointers_) {
      parameters.push_back(fmt::format("auto kw_pointer{}", parameters.size()));
      pointers += ", " + pointer;
    }
    // On one line, so that the compiler's errors name the `call`.
    return fmt::format(
        "#line 1 {3}\n"
        "  if (cudaError_t kw_code = kw_calls::make([=]({0}) -> decltype(void({1})) {{}}, "
        "[=]({0}) {{ return {1}; }}{2})) return cudaGetErrorString(kw_code);\n",
        fmt::join(parameters, ", "), fmt::format("{}({})", call.kernel, fmt::join(arguments, ", ")),
        pointers, quote("call " + call.kernel));
  }

  const std::set<std::string>& headers() const { return headers_; }

 private:
  std::string type(DType dtype) {
    const CppType cpp = cpp_type(dtype, Dialect::cuda);
    if (!cpp.header.empty()) headers_.insert(cpp.header);
    return cpp.name;
  }

  std::vector<std::string> texts(const std::vector<Argument>& arguments) {
    std::vector<std::string> all;
    all.reserve(arguments.size());
    for (const Argument& argument : arguments) all.push_back(text(argument));
    return all;
  }

  std::string text(const Argument& argument) {
    if (const auto* structure = std::get_if<StructArgument>(&argument))
      return fmt::format("{{{}}}", fmt::join(texts(structure->members), ", "));
    if (const auto* scalar = std::get_if<Scalar>(&argument)) {
      // A literal, which may be narrowed within braces, and as u64(0) is a null pointer too.
      if (scalar->dtype == DType::u64) return fmt::format("{}ul", scalar->bits);
      if (scalar->dtype == DType::i32) return fmt::format("int({})", to_string(*scalar));
      return fmt::format("kw_calls::from_bits<{}>({}ull)", type(scalar->dtype), scalar->bits);
    }
    const auto& [index, offset] = std::get<BufferArgument>(argument);
    const Buffer& buffer = program_.buffers[index];
    const std::string start =
        fmt::format("static_cast<{}*>(kw_buffers[{}])", type(buffer.dtype), index);
    if (buffer.role == BufferRole::scalar) return "*" + start;
    pointers_.push_back(fmt::format("{} + {}", start, offset));
    return fmt::format("kw_pointer{}", pointers_.size() - 1);
  }

  const Program& program_;
  std::vector<std::string> pointers_;
  std::set<std::string> headers_;
};

}  // namespace

std::string call_wrapper(const Program& program) {
  CallWriter writer(program);
  std::string calls;
  for (const Launch& call : program.launches) calls += writer.statement(call);
  std::string text = "\n";
  for (const std::string& header : writer.headers()) text += fmt::format("#include <{}>\n", header);
  return fmt::format(
      R"({}{}
extern "C" __attribute__((visibility("default")))
const char* {}(void* const* kw_buffers, void* kw_stream, int kw_device) {{
  int kw_before = kw_device;
  if (cudaError_t kw_code = cudaGetDevice(&kw_before)) return cudaGetErrorString(kw_code);
  if (kw_before != kw_device) cudaSetDevice(kw_device);
  struct Restore {{ int from, to; ~Restore() {{ if (from != to) cudaSetDevice(to); }} }} kw_restore{{kw_device, kw_before}};
  cudaGetLastError();
{}  const cudaError_t kw_code = cudaGetLastError();
  return kw_code == cudaSuccess ? nullptr : cudaGetErrorString(kw_code);
}}
)",
      text, kCallHelpers, kCallEntry, calls);
}

}  // namespace kw::foreign
