#include "tools/claims.h"

#include <utility>

#include "harness/database/database.h"
#include "harness/hardware/health/limits.h"
#include "harness/kernels/source_files.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/results/destinations.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/shard.h"

namespace kw::cli {
namespace {

std::string flag_text(const char* name) {
  return gflags::GetCommandLineFlagInfoOrDie(name).current_value;
}

}  // namespace

FileClaims& file_claims() {
  static FileClaims claims;
  return claims;
}

void claim_named_files(const Command& command, Files files) {
  FileClaims& claims = file_claims();
  const bool adds_to_database = command.updates_database && !FLAGS_db.empty();
  // A database loses nothing when others are added to it, so it may be among them.
  if (adds_to_database) claims.write({FLAGS_db, kDatabaseFile});
  if (!adds_to_database) claims.read(FLAGS_db);
  for (const std::string& path : files) {
    if (!adds_to_database || !looks_like_database(file_head(path))) claims.read(path);
  }
  for (const char* flag : {"new_db", "limits", "inputs"}) claims.read(flag_text(flag));

  const std::pair<const char*, FileKind> outputs[] = {
      {"json", kResultsFile}, {"markdown", kMarkdownFile},
      {"csv", kCsvFile},      {"nvbench_json", kNvbenchFile},
      {"html", kPageFile},    {"junit", kJunitFile},
      {"trace", kTraceFile},  {"record", health::kLimitsFile}};
  for (const auto& [flag, kind] : outputs) {
    const std::string path = flag_text(flag);
    claims.write({path, kind});
    if (this_shard().count > 1 && !path.empty() && !is_stream(path)) {
      claims.write({shard_path(path, this_shard()), kind});
    }
  }
}

void claim_kernel_files(std::span<const SelectedKernel> kernels,
                        const KernelDestinations& destinations) {
  FileClaims& claims = file_claims();
  for (const SelectedKernel& kernel : kernels) {
    if (destinations) claims.write(destinations(kernel));
  }
  for (const SelectedKernel& kernel : kernels) {
    claim_sources(kernel.graph, claims);
    for (const Destination& file : input_files(kernel.graph, FLAGS_inputs)) claims.read(file.path);
  }
}

}  // namespace kw::cli
