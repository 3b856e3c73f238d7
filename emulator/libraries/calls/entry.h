#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

#include "emulator/libraries/machine/machine.h"

// Most calls of CUDA's runtime, of its driver and of HIP differ only in name. So each is one
// function here, which returns nothing and throws a Refusal, and a line exports it under its names.
namespace kw::libraries {

/// Does what every call does around `body`, and returns the code.
int enter(const Call& call, const std::function<void()>& body);

/// Ends the process for a documented call that has no function here. The build writes a stub for
/// each that comes to this.
extern "C" [[noreturn]] void kw_lacks(const char* name);

/// A symbol without its suffixes, which is how programs spell the call.
struct CallName {
  constexpr CallName(std::string_view symbol) {  // NOLINT(google-explicit-constructor)
    symbol = symbol.substr(0, symbol.find('_', 2));
    std::ranges::copy(symbol, text.begin());
  }
  std::array<char, 64> text = {};
};

template <auto function, class = decltype(function)>
struct Entry;

template <auto function, class... Parameters>
struct Entry<function, void (*)(Parameters...)> {
  [[gnu::noinline]] static int run(Call call, Parameters... arguments) {
    const auto body = [&] { function(arguments...); };
    return enter(call, std::cref(body));
  }
  template <CallName name, Api api, bool per_thread>
  static int as(Parameters... arguments) {
    return run({name.text.data(), api, per_thread}, arguments...);
  }
  template <class Result, class... Theirs>
  static constexpr bool fits(Result (* /*declared*/)(Theirs...)) {
    return ((sizeof(Theirs) == sizeof(Parameters)) && ...);
  }
};

/// Stores a result that the caller must have given a place for.
template <class T, class Value>
void give(T* place, Value value) {
  require(place != nullptr);
  *place = (T)value;  // NOLINT(google-readability-casting): to handles and enumerations alike
}

template <class T, class Value>
void give_if_asked(T* place, Value value) {
  if (place != nullptr) give(place, value);
}

}  // namespace kw::libraries

// An indirect function is the one way to give a template's instance a C name.
#define KW_SYMBOL(id, name, api, per_thread, function)                                       \
  extern "C" {                                                                               \
  [[maybe_unused]] static void (*resolve_##id())() {                                         \
    void* entry =                                                                            \
        reinterpret_cast<void*>(&Entry<function>::as<CallName(name), Api::api, per_thread>); \
    return reinterpret_cast<void (*)()>(entry);                                              \
  }                                                                                          \
  [[gnu::ifunc("resolve_" #id)]] void export_##id() asm(#id);                                \
  }

/// For a name that only some releases' headers declare. Programs that are compiled with a default
/// stream for each thread use the names with suffixes.
#define KW_EXPORT(api, name, function)               \
  KW_SYMBOL(name, #name, api, false, function)       \
  KW_SYMBOL(name##_ptsz, #name, api, true, function) \
  KW_SYMBOL(name##_ptds, #name, api, true, function)

#define KW_RUNTIME(name, function)               \
  static_assert(Entry<function>::fits(&(name))); \
  KW_EXPORT(runtime, name, function)
#define KW_DRIVER(name, function)                \
  static_assert(Entry<function>::fits(&(name))); \
  KW_EXPORT(driver, name, function)
#define KW_HIP(name, function) KW_SYMBOL(name, #name, hip, false, function)

#define KW_CUDA(runtime_name, driver_name, function) \
  KW_RUNTIME(runtime_name, function) KW_DRIVER(driver_name, function)
#define KW_RUNTIMES(runtime_name, hip_name, function) \
  KW_RUNTIME(runtime_name, function) KW_HIP(hip_name, function)
#define KW_ALL(runtime_name, driver_name, hip_name, function) \
  KW_CUDA(runtime_name, driver_name, function) KW_HIP(hip_name, function)
