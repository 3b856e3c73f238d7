#include "runtime/foreign/probe.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw::foreign {
namespace {

using llvm::StringRef;

constexpr std::string_view kProbeFile = "kernwright-launch-";

/// The items of "a<b, c>, d" are "a<b, c>" and "d".
std::vector<StringRef> split_items(StringRef list) {
  std::vector<StringRef> items;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (StringRef("<([{").contains(list[i])) ++depth;
    if (StringRef(">)]}").contains(list[i])) --depth;
    if (list[i] != ',' || depth != 0) continue;
    items.push_back(list.slice(start, i).trim());
    start = i + 1;
  }
  if (!list.empty()) items.push_back(list.substr(start).trim());
  return items;
}

std::vector<StringRef> template_arguments(StringRef name) {
  return split_items(name.slice(name.find('<') + 1, name.rfind('>')));
}

using Part = char* (llvm::ItaniumPartialDemangler::*)(char*, std::size_t*) const;

/// Empty if the symbol is not a mangled function.
std::string demangled(const std::string& symbol, Part part) {
  llvm::ItaniumPartialDemangler demangler;
  if (!symbol.starts_with("_Z") || demangler.partialDemangle(symbol.c_str())) return "";
  const std::unique_ptr<char, decltype(&std::free)> text((demangler.*part)(nullptr, nullptr),
                                                         std::free);
  return text ? text.get() : "";
}

Candidate from_symbol(const std::string& symbol) {
  const std::string list = demangled(symbol, &llvm::ItaniumPartialDemangler::getFunctionParameters);
  if (list.empty()) return {symbol, std::nullopt};
  std::vector<Parameter> parameters;
  for (const StringRef type : split_items(StringRef(list).drop_front().drop_back())) {
    parameters.push_back({type.str()});
  }
  return {symbol, std::move(parameters)};
}

/// From a `__kw_list` of `__kw_parameter`s.
std::vector<Parameter> probed_parameters(StringRef list) {
  std::vector<Parameter> parameters;
  for (const StringRef item : template_arguments(list)) {
    std::vector<StringRef> fields = template_arguments(item);
    Parameter parameter{.type = fields.at(0).str(), .members = probed_parameters(fields.at(3))};
    fields.at(1).consumeInteger(10, parameter.bytes);
    fields.at(2).consumeInteger(10, parameter.alignment);
    if (parameter.type.starts_with("__kw_vector<")) {
      parameter = {.bytes = parameter.bytes,
                   .alignment = std::max(parameter.alignment, parameter.bytes)};
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

std::optional<Candidate> from_probe(std::size_t index, std::span<const std::string> symbols) {
  const auto probe = std::ranges::find_if(symbols, [&](const std::string& symbol) {
    return symbol.starts_with(fmt::format("_Z10__kw_probeILi{}E", index));
  });
  if (probe == symbols.end()) return std::nullopt;
  const std::string name = demangled(*probe, &llvm::ItaniumPartialDemangler::getFunctionName);
  const std::vector<StringRef> arguments = template_arguments(name);
  if (arguments.size() != 3) return std::nullopt;

  const StringRef kernel = arguments[2].drop_front();
  auto symbol = std::ranges::find_if(
      symbols, [&](const std::string& candidate) { return llvm::demangle(candidate) == kernel; });
  // Here nvcc mangles an extern "C" function like any other.
  if (symbol == symbols.end()) {
    const StringRef qualified = kernel.take_front(kernel.rfind('('));
    symbol = std::ranges::find(symbols, qualified.substr(qualified.rfind(':') + 1).str());
  }
  if (symbol == symbols.end()) return std::nullopt;

  return Candidate{*symbol, probed_parameters(arguments[1])};
}

/// NVRTC's int64_t is `long long` and nvcc's is `long`, so their symbols for one function differ.
bool same_function(const std::string& symbol, const std::string& other) {
  const auto spelling = [](const std::string& mangled) {
    std::string text = llvm::demangle(mangled);
    for (std::size_t at = 0; (at = text.find("long long")) != std::string::npos;) text.erase(at, 5);
    return text;
  };
  return spelling(symbol) == spelling(other);
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

[[noreturn]] void fail_no_kernel(const std::string& kernel, std::span<const std::string> symbols) {
  std::vector<std::string> names;
  for (const std::string& symbol : symbols) {
    if (!is_probe(symbol)) names.push_back(source_name(symbol));
  }
  const std::vector<std::string_view> views(names.begin(), names.end());
  std::string hint = did_you_mean(kernel, views);
  if (hint.empty()) {
    hint = (names.empty() ? "" : "; it has " + join_names(views)) +
           ". A template is named with all its arguments, as in \"sum<float, 4>\"";
  }
  throw InputError(fmt::format("the file has no kernel '{}'{}", kernel, hint));
}

}  // namespace

// A structure's scalar members are found by trial: with its inner braces left out, it is
// initialised from stand-ins that convert only to some types. So the third is a float if two that
// convert to any scalar, and then one that converts only to float, are a valid initialiser. A class
// with constructors counts as one member if it is aligned to its size, as __half and HIP's vectors
// are. The list ends early at any other such class, at a union, or after 64 members.
std::string_view probe_prologue() {
  return R"(template <class __T, unsigned long __bytes, unsigned long __alignment, class __Members>
struct __kw_parameter {};
template <class... __T> struct __kw_list {};
template <bool, class __A, class __B> struct __kw_either { using __type = __A; };
template <class __A, class __B> struct __kw_either<false, __A, __B> { using __type = __B; };
template <bool> struct __kw_when {};
template <> struct __kw_when<true> { using __type = int; };
template <int __bytes> struct alignas(__bytes) __kw_vector { __host__ __device__ __kw_vector(); };
template <class __T> struct __kw_kind {
  static constexpr int __value =
      __is_union(__T) || __is_aggregate(__T) ? 0
      : sizeof(__T) <= (__is_class(__T) ? 2 : 8) ? sizeof(__T)
      : sizeof(__T) == alignof(__T) && sizeof(__T) <= 16 ? 100 + sizeof(__T) : 0;
};
template <class __T> struct __kw_kind<__T*> { static constexpr int __value = -1; };
template <> struct __kw_kind<float> { static constexpr int __value = -4; };
template <> struct __kw_kind<double> { static constexpr int __value = -8; };
struct __kw_any_scalar {
  template <class __T, typename __kw_when<__kw_kind<__T>::__value != 0>::__type = 0>
  __host__ __device__ operator __T() const;
};
struct __kw_any_union {
  template <class __T, typename __kw_when<__is_union(__T)>::__type = 0>
  __host__ __device__ operator __T() const;
};
template <class __Like> struct __kw_scalar_like {
  template <class __T,
            typename __kw_when<__kw_kind<__T>::__value == __kw_kind<__Like>::__value>::__type = 0>
  __host__ __device__ operator __T() const;
};
template <unsigned long __bytes> struct __kw_aligned_to {
  template <class __T,
            typename __kw_when<(__is_aggregate(__T) && alignof(__T) >= __bytes)>::__type = 0>
  __host__ __device__ operator __T() const;
};
template <class, class __T, class... __V>
struct __kw_try { static constexpr bool __value = false; };
template <class __T, class... __V> struct __kw_try<decltype(void(__T{__V{}...})), __T, __V...> {
  static constexpr bool __value = true;
};
template <class __T, class... __V> struct __kw_takes : __kw_try<void, __T, __V...> {};
template <class __T, class... __Before> struct __kw_has_more {
  static constexpr bool __value = sizeof...(__Before) < 64 &&
      __kw_takes<__T, __Before..., __kw_any_scalar>::__value &&
      !__kw_takes<__T, __Before..., __kw_any_union>::__value;
};
template <class __T, class... __Before> struct __kw_member {
  template <class __Like, class __Else>
  using __or = typename __kw_either<
      __kw_takes<__T, __Before..., __kw_scalar_like<__Like>>::__value, __Like, __Else>::__type;
  template <unsigned long __bytes>
  using __starts = __kw_takes<__T, __Before..., __kw_aligned_to<__bytes>>;
  using __like = __or<void*, __or<float, __or<double, __or<unsigned,
      __or<unsigned short, __or<unsigned char, __or<unsigned long long,
      __or<__kw_vector<4>, __or<__kw_vector<8>, __kw_vector<16>>>>>>>>>>;
  using __type = __kw_parameter<__like, sizeof(__like),
      __starts<16>::__value ? 16 : __starts<8>::__value ? 8 :
      __starts<4>::__value ? 4 : __starts<2>::__value ? 2 : 1, __kw_list<>>;
};
template <bool __more, class __T, class __Found, class... __Before>
struct __kw_members { using __type = __Found; };
template <class __T, class... __Found, class... __Before>
struct __kw_members<true, __T, __kw_list<__Found...>, __Before...>
    : __kw_members<__kw_has_more<__T, __Before..., __kw_any_scalar>::__value, __T,
                   __kw_list<__Found..., typename __kw_member<__T, __Before...>::__type>,
                   __Before..., __kw_any_scalar> {};
template <class __T, bool = __is_aggregate(__T) && !__is_union(__T)>
struct __kw_members_of { using __type = __kw_list<>; };
template <class __T> struct __kw_members_of<__T, true>
    : __kw_members<__kw_has_more<__T>::__value, __T, __kw_list<>> {};
template <class... __T>
__device__ __kw_list<
    __kw_parameter<__T, sizeof(__T), alignof(__T), typename __kw_members_of<__T>::__type>...>
__kw_parameters(void (*)(__T...));
template <int __index, class __T, auto __kernel> __global__ void __kw_probe() {}
)";
}

std::string probe_text(std::size_t index, const std::string& kernel) {
  return fmt::format(
      "#line 1 \"{0}{1}\"\n"
      "template __global__ void __kw_probe<{1}, decltype(__kw_parameters(&{2})), (&{2})>();\n",
      kProbeFile, index, source_name(kernel));
}

std::set<std::size_t> rejected_probes(std::string_view log) {
  std::set<std::size_t> rejected;
  for (StringRef rest = log; !rest.empty();) {
    auto [line, later] = rest.split('\n');
    rest = later;
    if (!line.contains("error: ") && !line.contains("error #")) continue;
    std::size_t index = 0;
    if (!line.consume_front(kProbeFile) || line.consumeInteger(10, index)) break;
    rejected.insert(index);
  }
  return rejected;
}

bool is_probe(std::string_view symbol) { return symbol.starts_with("_Z10__kw_probeI"); }

std::vector<Candidate> find_candidates(std::size_t index, const std::string& kernel,
                                       std::span<const std::string> symbols) {
  std::optional<Candidate> probed = from_probe(index, symbols);
  if (!probed && std::ranges::count(symbols, kernel) != 0) return {from_symbol(kernel)};
  if (probed && (!kernel.starts_with("_Z") || same_function(probed->symbol, kernel)))
    return {std::move(*probed)};
  std::vector<Candidate> candidates;
  const std::string wanted = without_spaces(kernel);
  for (const std::string& symbol : symbols) {
    if (same_function(symbol, kernel)) return {from_symbol(symbol)};
    const std::string name = without_spaces(source_name(symbol));
    if (name == wanted || name.ends_with("::" + wanted)) candidates.push_back(from_symbol(symbol));
  }
  if (candidates.empty()) fail_no_kernel(kernel, symbols);
  return candidates;
}

std::string source_name(const std::string& symbol) {
  std::string name = demangled(symbol, &llvm::ItaniumPartialDemangler::getFunctionName);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;)
    name.erase(at, kAnonymous.size());
  return name.empty() ? symbol : name;
}

}  // namespace kw::foreign
