#include "harness/worker/case.h"

#include "support/check.h"

namespace kw {

std::string_view to_string(Stage stage) {
  switch (stage) {
    case Stage::verify:
      return "verify";
    case Stage::bench:
      return "bench";
    case Stage::run:
      return "run";
    case Stage::compile:
      return "compile";
    case Stage::tune:
      return "tune";
    case Stage::profile:
      return "profile";
    case Stage::health:
      return "health";
  }
  internal_error("unknown stage");
}

}  // namespace kw
