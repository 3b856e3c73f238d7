#include "api/cpp/public_part.h"

#include "harness/results/errors.h"

namespace kw {

Result public_part(const StageResult& result) {
  rethrow_mistake(result);
  Result part = static_cast<const Result&>(result);
  if (!result.summary.empty()) part.notes.insert(part.notes.begin(), result.summary);
  return part;
}

}  // namespace kw
