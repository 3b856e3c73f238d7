#include "tests/end_to_end/parsers/targets.h"

#include <algorithm>

#include "codegen/schedule/schedule.h"
#include "emulator/translate/translate.h"
#include "harness/correctness/check_lines/comments.h"
#include "harness/correctness/golden/change.h"
#include "harness/correctness/golden/cpp_tokens.h"
#include "harness/database/database.h"
#include "harness/device/open_device.h"
#include "harness/hardware/health/limits.h"
#include "harness/hardware/profile/expectations.h"
#include "harness/oracle/tensor_files/npy.h"
#include "harness/oracle/tensor_files/safetensors.h"
#include "harness/results/page/page.h"
#include "harness/results/shard/result_files.h"
#include "harness/timing/bench/axis.h"
#include "harness/timing/compare/recorded_runs.h"
#include "harness/timing/tune/journal.h"
#include "ir/rules.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ir/verifier.h"
#include "ops/registry.h"
#include "runtime/compile/module_image.h"
#include "runtime/compile/nvrtc.h"
#include "runtime/device/unsupported_error.h"
#include "runtime/foreign/entries.h"
#include "runtime/ptx/parser.h"
#include "support/check.h"
#include "support/text_lines.h"
#include "tests/end_to_end/parsers/seeds.h"

namespace kw::test {
namespace {

/// `reprint` parses and prints. What we print, we must not refuse or print differently.
template <class Reprint>
void check_stable(const std::string& printed, Reprint reprint) {
  try {
    if (reprint(printed) != printed) internal_error("this prints differently:\n" + printed);
  } catch (const InputError& error) {
    internal_error("this does not parse back:\n" + printed + "\n" + error.what());
  }
}

void read_kernels(std::string_view bytes) {
  for (const Graph& graph : parse_text(std::string(bytes), builtin_ops())) {
    check_stable(to_string(graph), [&](const std::string& text) {
      verify_graph(graph);
      return to_string(parse_text(text, builtin_ops()).at(0));
    });
  }
}

void read_schedule(std::string_view bytes) {
  const auto reprint = [](std::string_view text) {
    return to_string(ScheduleDraft(parse_overrides(text)).get());
  };
  check_stable(reprint(bytes), reprint);
}

void load(const StoredTensor& stored) {
  // A tensor is loaded only if its type is that of a kernel's input.
  check_type(stored.type);
  HostTensor tensor(stored.type);
  load_into(tensor, stored);
}

void read_golden(std::string_view bytes) {
  static const golden::Golden kOther{
      files_below("tests/harness/golden/goldens/sm_90", "sum_all.golden").at(0)};
  const golden::Golden stored{clean_text(bytes)};
  if (golden::version_of(stored.text) != golden::kVersion) throw InputError("not a golden");
  golden::helper_paths(stored.text);
  golden::implement_block(stored, "k");
  if (stored != kOther) golden::classify(stored, kOther);
}

void read_tuning_database(std::string_view bytes) {
  const auto reprint = [](std::string_view text) {
    return to_string(parse_database("db", std::string(text)));
  };
  check_stable(reprint(bytes), reprint);
}

void read_journal(std::string_view bytes) {
  if (Journal(scratch_file(bytes), kSeedSearch).trials().empty()) throw InputError("no trials");
}

void read_for_page(std::string_view bytes) {
  const std::vector<page::Entry> entries = page::read_entries(Seeds{scratch_file(bytes)});
  page::to_html(page::pointers_to(entries));
}

void read_health_limits(std::string_view bytes) {
  const auto reprint = [](std::string_view text) {
    return health::print_limits(health::parse_limits(text, "limits"));
  };
  check_stable(reprint(bytes), reprint);
}

void read_check_comments(std::string_view bytes) {
  read_units(std::make_shared<const SourceFile>(SourceFile{"k.kw", clean_text(bytes)}));
}

void read_ptx(std::string_view bytes) {
  try {
    const Binary code = read_module_ptx(bytes, find_target("sm_90"));
    emulator::translate_ptx(ptx::parse_module(code.bytes), foreign::read_entries(code),
                            emulator::Origin::given, "k.ptx");
  } catch (const UnsupportedError& error) {
    throw InputError(error.what());
  }
}

Seeds valid_examples() {
  Seeds seeds = files_below("examples", ".kw");
  std::erase_if(seeds, [](const std::string& text) {
    return text.find("expected-error") != std::string::npos;
  });
  return seeds;
}

auto files(const char* folder, const char* suffix) {
  return [=] { return files_below(folder, suffix); };
}

auto texts(Seeds seeds) {
  return [seeds = std::move(seeds)] { return seeds; };
}

}  // namespace

bool ParserTarget::accepts(std::string_view bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Seeds ParserTarget::findings() const {
  return files_below("tests/end_to_end/parsers/findings/" + name);
}

const std::vector<ParserTarget>& parser_targets() {
  using Bytes = std::string_view;
  static const std::vector<ParserTarget> kTargets = {
      {"kw", read_kernels, valid_examples},
      {"check_comments", read_check_comments, files("examples", ".kw")},
      {"schedule", read_schedule, texts({to_string(Schedule{}), "map=warp, 2.vector=4,tile=1"})},
      {"axis", [](Bytes bytes) { parse_axis(bytes); },
       texts({"n=[1:9:2]", "n[pow2]=[4,6]", "T=[f16,float32]", "x=[0.5:2:0.25]", "name=word"})},
      {"settings", parse_settings, texts({"rows=64, T=f16"})},
      {"shard", parse_shard, texts({"2/4"})},
      {"device", parse_device_spec, texts({"cuda:1", "emulator"})},
      {"expectations", parse_expectations, texts({"bank_conflicts <= 0, limit != spills"})},
      {"npy", [](Bytes bytes) { load(parse_npy(bytes, DType::bf16)); }, npy_seeds},
      {"safetensors", [](Bytes bytes) { load(parse_safetensors(bytes, Seeds{kSeedTensor}).at(0)); },
       safetensors_seeds},
      {"golden", read_golden, files("tests/harness/golden/goldens", "norm.golden")},
      {"database", read_tuning_database, database_seeds},
      {"journal", read_journal, journal_seeds},
      {"results", [](Bytes bytes) { merge_result_files(Seeds{scratch_file(bytes)}); },
       result_seeds},
      {"recorded_runs",
       [](Bytes bytes) { read_recorded_runs(scratch_file(bytes), ComparedTime::span); },
       result_seeds},
      {"page", read_for_page, result_seeds},
      {"health_limits", read_health_limits, files("harness/hardware/health/limits", ".json")},
      {"ptx", read_ptx, ptx_seeds},
      {"cpp", golden::split_cpp, files("examples", ".cu")},
      {"module",
       [](Bytes bytes) { foreign::read_entries(read_module_image(bytes, find_target("sm_90"))); },
       module_seeds},
      {"nvrtc_log", parse_nvrtc_log,
       texts({"ptxas info    : Compiling entry function 'k' for 'sm_90'\n"
              "ptxas info    : Function properties for k\n"
              "ptxas         .     8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads\n"
              "ptxas info    : Used 32 registers, used 1 barriers, 128 bytes smem\n"})},
  };
  return kTargets;
}

}  // namespace kw::test
