#include "runtime/compile/rtc.h"

#include <fmt/core.h>

#include <memory>

#include "kernwright/error.h"

namespace kw {
namespace {

constexpr int kCompilationError = 6;

void drop_terminator(std::string& text) {
  while (text.ends_with('\0')) text.pop_back();
}

}  // namespace

std::string cache_entry(RtcOutput output) {
  std::erase(output.log, '\0');
  return output.log + '\0' + output.code;
}

Rtc::Rtc(const std::string& path, std::string prefix)
    : library_(path), prefix_(std::move(prefix)) {}

std::string Rtc::fetch(void* program, const std::string& product) const {
  int (*get_size)(void*, std::size_t*) = library_.require(prefix_ + "Get" + product + "Size");
  int (*get)(void*, char*) = library_.require(prefix_ + "Get" + product);
  std::size_t size = 0;
  int status = get_size(program, &size);
  std::string bytes(size, '\0');
  if (status == 0 && size != 0) status = get(program, bytes.data());
  if (status != 0) {
    throw UnavailableError(
        fmt::format("{} gave no {}: {}", version(), product, error_string_(status)));
  }
  return bytes;
}

RtcOutput Rtc::run(const std::string& source, const char* file_name,
                   const std::vector<std::string>& options, const std::string& product) const {
  void* program = nullptr;
  if (const int status = create_(&program, source.c_str(), file_name, 0, nullptr, nullptr)) {
    throw UnavailableError(fmt::format("{} cannot start: {}", version(), error_string_(status)));
  }
  const std::unique_ptr<void*, int (*)(void**)> owner(&program, destroy_);

  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const int status = compile_(program, static_cast<int>(arguments.size()), arguments.data());

  std::string log = fetch(program, "ProgramLog");
  drop_terminator(log);
  if (status == kCompilationError) {
    throw InputError(fmt::format("{} rejected the source:\n{}", version(), log));
  }
  if (status != 0) {
    throw UnavailableError(fmt::format("{} failed: {}\n{}", version(), error_string_(status), log));
  }
  std::string code = fetch(program, product);
  if (product == "PTX") drop_terminator(code);
  return {std::move(code), std::move(log)};
}

}  // namespace kw
