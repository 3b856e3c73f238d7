#include <fmt/core.h>

#include "harness/hardware/health/run_health.h"
#include "support/text.h"
#include "tools/flags.h"
#include "tools/output.h"

DEFINE_string(checks, "", "only these, such as read,both_ways; by default all");
DEFINE_string(limits, "", "a file of limits, which go before the built-in ones");
DEFINE_string(record, "", "write what is measured to this path, as a file for --limits");

namespace kw::cli {
namespace {

Exit health(Files files) {
  if (!files.empty()) {
    throw InputError(fmt::format("health takes no file, but got '{}'; see --limits", files[0]));
  }

  const health::HealthRun run = health::run_health({.device = FLAGS_device,
                                                    .targets = split_list(FLAGS_target),
                                                    .checks = split_list(FLAGS_checks),
                                                    .limits = FLAGS_limits,
                                                    .record = FLAGS_record,
                                                    .timeout_seconds = timeout_flag()},
                                                   say);
  write_json(run.report);
  if (run.status == Status::fail) return Exit::failed;
  return run.status == Status::pass ? Exit::passed : Exit::undecided;
}

}  // namespace

Command health_command() {
  return {
      .name = "health",
      .arguments = "[FLAGS]",
      .summary = "check the bandwidth of each GPU's memory and links against its limits",
      .description =
          R"(Times and verifies these checks on every GPU: read, write, copy and add in its memory;
host_to_device, device_to_host and both_ways; and all_to_all between the GPUs. Here --device may
be a list, and cuda or hip is all of that vendor's GPUs. The emulator only verifies the data,
with a device for each --target. --timeout is for each check.

  kernwright health
  kernwright health --device cuda:0,cuda:1 --checks all_to_all
  kernwright health --record node.json
  kernwright health --limits node.json
  kernwright health --device emulator --target h100,h100,gfx942)",
      .flags = {"device", "target", "checks", "limits", "record", "timeout", "json"},
      .run = health};
}

}  // namespace kw::cli
