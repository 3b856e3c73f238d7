#include <cstring>

#include "emulator/libraries/calls/entry.h"
#include "emulator/libraries/machine/hip_module.h"
#include "kernwright/error.h"

// hipRTC. It has codes of its own, and no last error.
namespace kw::libraries {
namespace {

constexpr auto kInvalidRtcInput = static_cast<Code>(3);
constexpr auto kInvalidRtcProgram = static_cast<Code>(4);
constexpr auto kRtcCompilation = static_cast<Code>(6);
constexpr auto kExpressionTooLate = static_cast<Code>(8);
constexpr auto kNameTooEarly = static_cast<Code>(9);
constexpr auto kNoSuchExpression = static_cast<Code>(10);

struct RtcProgram {
  emulator::HiprtcSource source;
  std::string log = {};
  std::string code = {};
  std::map<std::string, std::string> lowered = {};
};

Handles<RtcProgram>& rtc_programs() {
  static auto* const all = new Handles<RtcProgram>;
  return *all;
}

RtcProgram& rtc_program(void* handle) { return rtc_programs().at(handle, kInvalidRtcProgram); }

void create_program(void** program, const char* text, const char* name, int count,
                    const char* const* headers, const char* const* header_names) {
  require(program != nullptr, kInvalidRtcProgram);
  require(text != nullptr && count >= 0 &&
              (count == 0 || (headers != nullptr && header_names != nullptr)),
          kInvalidRtcInput);
  emulator::HiprtcSource source{name == nullptr || *name == '\0' ? "default_program" : name, text};
  for (int index = 0; index < count; ++index) source.headers[header_names[index]] = headers[index];
  *program = &rtc_programs().make(RtcProgram{std::move(source)});
}
KW_HIP(hiprtcCreateProgram, create_program)

void destroy_program(void** program) {
  require(program != nullptr, kInvalidRtcInput);
  rtc_programs().destroy(*program, kInvalidRtcProgram);
}
KW_HIP(hiprtcDestroyProgram, destroy_program)

void add_expression(void* handle, const char* expression) {
  require(expression != nullptr, kInvalidRtcInput);
  require(rtc_program(handle).code.empty(), kExpressionTooLate);
  rtc_program(handle).source.expressions.emplace_back(expression);
}
KW_HIP(hiprtcAddNameExpression, add_expression)

void compile_program(void* handle, int count, const char* const* options) {
  RtcProgram& program = rtc_program(handle);
  require(count == 0 || (count > 0 && options != nullptr), kInvalidRtcInput);
  program.source.options.assign(options, options + count);
  const std::string code = hip_code_of(program.source);
  try {
    program.lowered = compile_hip_code(code, machine().target(0))->lowered;
    program.code = code;
  } catch (const InputError& error) {
    program.log = error.what();
    refuse(kRtcCompilation);
  }
}
KW_HIP(hiprtcCompileProgram, compile_program)

void get_lowered_name(void* handle, const char* expression, const char** symbol) {
  const RtcProgram& program = rtc_program(handle);
  require(expression != nullptr && symbol != nullptr, kInvalidRtcInput);
  require(!program.code.empty(), kNameTooEarly);
  require(program.lowered.contains(expression), kNoSuchExpression);
  *symbol = program.lowered.at(expression).c_str();
}
KW_HIP(hiprtcGetLoweredName, get_lowered_name)

/// With its final NUL, unless it is empty.
template <std::string RtcProgram::* part>
void get_rtc_size(void* handle, std::size_t* bytes) {
  const std::string& text = rtc_program(handle).*part;
  require(bytes != nullptr, kInvalidRtcInput);
  *bytes = text.empty() ? 0 : text.size() + 1;
}
KW_HIP(hiprtcGetCodeSize, get_rtc_size<&RtcProgram::code>)
KW_HIP(hiprtcGetProgramLogSize, get_rtc_size<&RtcProgram::log>)

template <std::string RtcProgram::* part>
void get_rtc_text(void* handle, char* to) {
  const std::string& text = rtc_program(handle).*part;
  if (text.empty()) return;
  require(to != nullptr, kInvalidRtcInput);
  std::memcpy(to, text.c_str(), text.size() + 1);
}
KW_HIP(hiprtcGetCode, get_rtc_text<&RtcProgram::code>)
KW_HIP(hiprtcGetProgramLog, get_rtc_text<&RtcProgram::log>)

void get_rtc_version(int* major, int* minor) {
  give(major, 9);
  give(minor, 0);
}
KW_HIP(hiprtcVersion, get_rtc_version)

}  // namespace

extern "C" const char* hiprtcGetErrorString(int code) {
  static const auto* const names = new std::map<Code, const char*>{
      {Code::success, "HIPRTC_SUCCESS"},
      {kInvalidRtcInput, "HIPRTC_ERROR_INVALID_INPUT"},
      {kInvalidRtcProgram, "HIPRTC_ERROR_INVALID_PROGRAM"},
      {kRtcCompilation, "HIPRTC_ERROR_COMPILATION"},
      {kExpressionTooLate, "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION"},
      {kNameTooEarly, "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION"},
      {kNoSuchExpression, "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID"}};
  const auto found = names->find(static_cast<Code>(code));
  return found == names->end() ? "HIPRTC_ERROR_INTERNAL_ERROR" : found->second;
}

}  // namespace kw::libraries
