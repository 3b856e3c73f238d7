#include <algorithm>
#include <set>

#include "harness/correctness/verify/agenda.h"
#include "harness/correctness/verify/verify_stage.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "tools/cases.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/sweep.h"

DEFINE_bool(quick, false, "only random inputs and one round of whole numbers");
DEFINE_bool(thorough, false, "try every seam position, however many rounds that takes");
DEFINE_string(without, "", "input families to leave out: nans,infinities");
DEFINE_string(save, "", "a folder in which to save what repeats a failure");

namespace kw::cli {
namespace {

Exit verify(Files files) {
  if (FLAGS_quick && FLAGS_thorough) throw InputError("--quick and --thorough exclude each other");
  if (!FLAGS_inputs.empty() && (FLAGS_quick || FLAGS_thorough || !FLAGS_without.empty())) {
    throw InputError(
        "--inputs replaces the families, which --quick, --thorough and --without choose");
  }
  parse_family_names(FLAGS_without);
  const std::vector<SelectedKernel> states = select_states(files);
  std::set<std::string> folders;
  claim_kernel_files(states, [&](const SelectedKernel& state) {
    const std::string folder = state.folder_in(FLAGS_save) + "/" + state.graph.name;
    // Kernels of one name in several files share a folder.
    return input_files(state.graph,
                       !FLAGS_save.empty() && folders.insert(folder).second ? folder : "");
  });
  const std::string arguments =
      seed_argument() + as_arguments(given_flags({"quick", "thorough", "without", "inputs"}));
  const auto [device, results] =
      run_cases(states, device_placement(), arguments, [](const SelectedKernel& state) {
        return VerifyRequest{request_for(state),
                             {.seed = FLAGS_seed,
                              .quick = FLAGS_quick,
                              .thorough = FLAGS_thorough,
                              .without = FLAGS_without,
                              .inputs = FLAGS_inputs,
                              .save = state.folder_in(FLAGS_save)}};
      });
  if (std::ranges::count(results, RanOn::gpu, &Result::ran_on) != 0) {
    say("Not checked on a GPU: races and stray reads that change no value; use --device "
        "emulator.\n");
  }
  return sweep_status(results, states.size());
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .arguments = "FILE... [FLAGS]",
      .summary = "run each kernel and check it against the reference",
      .description =
          R"(Runs each kernel on inputs chosen for it, and checks every output element against the CPU
reference, within that element's own error bound. Also checks that nothing else is written, and
that a second run gives the same bits.

  kernwright verify examples/reduce.kw
  kernwright verify examples/reduce.kw --kernel 'row_*' --set rows=7 --target gfx942
  kernwright verify examples/reduce.kw --axis 'rows=[1,7,64]'
  kernwright verify mine.kw --save failed
  kernwright verify mine.kw --kernel softmax --inputs failed/softmax)",
      .flags = {"kernel", "generated", "set", "axis", "device", "target", "schedule", "math",
                "batch-invariant", "seed", "quick", "thorough", "without", "inputs", "save", "db",
                "shard", "timeout", "json"},
      .run = verify};
}

}  // namespace kw::cli
