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

  std::vector<Parameter> parameters;
  for (const StringRef parameter : template_arguments(arguments[1])) {
    std::vector<StringRef> fields = template_arguments(parameter);
    parameters.push_back({fields.at(0).str()});
    fields.at(1).consumeInteger(10, parameters.back().bytes);
  }
  return Candidate{*symbol, std::move(parameters)};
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

std::string_view probe_prologue() {
  return R"(template <class __T, unsigned long __bytes> struct __kw_parameter {};
template <class... __T> struct __kw_list {};
template <class... __T>
__device__ __kw_list<__kw_parameter<__T, sizeof(__T)>...> __kw_parameters(void (*)(__T...));
template <int __index, class __T, auto __kernel> __global__ void __kw_probe() {}
)";
}

std::string probe_text(std::size_t index, const std::string& kernel) {
  return fmt::format(
      "#line 1 \"{0}{1}\"\n"
      "template __global__ void __kw_probe<{1}, decltype(__kw_parameters(&{2})), (&{2})>();\n",
      kProbeFile, index, source_name(kernel));
}

std::optional<std::size_t> rejected_probe(std::string_view log) {
  for (StringRef rest = log; !rest.empty();) {
    auto [line, later] = rest.split('\n');
    rest = later;
    if (!line.contains("error: ") && !line.contains("error #")) continue;
    std::size_t index = 0;
    if (line.consume_front(kProbeFile) && !line.consumeInteger(10, index)) return index;
    break;
  }
  return std::nullopt;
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
