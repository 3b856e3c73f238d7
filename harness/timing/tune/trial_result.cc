#include "harness/timing/tune/trial_result.h"

#include "harness/database/json_line.h"

namespace kw {

Record trial_result_record(const TrialResult& result) {
  return {{"failure", result.failure},
          {"message", result.message},
          {"span_us", result.span_us},
          {"kernel_us", result.kernel_us},
          {"bits", result.bits}};
}

TrialResult read_trial_result(const Record& record) {
  return {text_field(record, "failure"), text_field(record, "message"),
          number_field(record, "span_us"), number_field(record, "kernel_us"),
          text_field(record, "bits")};
}

}  // namespace kw
