#include "api/cpp/verify_settings.h"

#include "harness/oracle/tensor_files/tensor_files.h"

namespace kw {

VerifySettings settings_of(const Kernel& kernel, const VerifyOptions& options) {
  FileClaims claims;
  for (const Destination& file : input_files(kernel.graph(), options.inputs))
    claims.read(file.path);
  if (!options.save.empty())
    claims.write(input_files(kernel.graph(), options.save + "/" + kernel.name()));
  return {.seed = options.seed,
          .quick = options.quick,
          .thorough = options.thorough,
          .without = options.without,
          .inputs = options.inputs,
          .save = options.save};
}

}  // namespace kw
