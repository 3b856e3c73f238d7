#include "harness/results/errors.h"

#include <new>
#include <utility>

#include "runtime/device/unsupported_error.h"

namespace kw {

void add_current_error(StageResult& result, std::string other_kind) {
  try {
    throw;
  } catch (const InputError& error) {
    result.skip("bad_input", error.what());
  } catch (const UnsupportedError& error) {
    result.skip("unsupported", error.what());
    if (result.stage == "verify") result.status = Status::inconclusive;
  } catch (const UnavailableError& error) {
    result.skip("unavailable", error.what());
  } catch (const std::bad_alloc&) {
    result.skip("unavailable", "not enough host memory");
  } catch (const Rejection& error) {
    result.fail("rejected", error.what());
  } catch (const ExecutionError& error) {
    result.fail("fault", error.what());
  } catch (const InternalError& error) {
    result.fail("internal_error", error.what());
  } catch (const std::exception& error) {
    result.fail(std::move(other_kind), error.what());
  }
}

Failure current_failure() {
  StageResult result;
  add_current_error(result);
  return {result.findings[0].message, exit_code({&result, 1})};
}

void rethrow_mistake(const StageResult& result) {
  if (const Finding* finding = result.finding("bad_input")) throw InputError(finding->message);
  if (const Finding* finding = result.finding("internal_error"))
    throw InternalError(finding->message);
}

}  // namespace kw
