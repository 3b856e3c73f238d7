#include "harness/worker/messages.h"

#include <utility>

#include "harness/results/json.h"
#include "harness/results/report.h"

namespace kw {
namespace {

template <class T>
Field number(std::string key, T value) {
  return {std::move(key), static_cast<std::int64_t>(value)};
}

template <class T>
T number_in(const Record& record, std::string_view key) {
  return static_cast<T>(field<std::int64_t>(record, key));
}

const std::string& text_in(const Record& record, std::string_view key) {
  return field<std::string>(record, key);
}

}  // namespace

std::string encode_request(const Request& request) {
  Record record{{"device", request.placement.device},
                {"target", request.placement.target},
                {"profiles", request.placement.profiles}};
  if (const std::optional<Case>& job = request.job) {
    record.insert(record.end(), {number("stage", job->stage),
                                 {"kernel", job->kernel},
                                 {"text", job->text},
                                 {"origin", job->origin},
                                 {"any_device", job->any_device},
                                 number("math", job->math),
                                 {"schedule", job->schedule},
                                 number("seed", job->seed),
                                 {"quick", job->quick},
                                 {"thorough", job->thorough},
                                 {"without", job->without},
                                 {"inputs", job->inputs},
                                 {"outputs", job->outputs},
                                 {"database", job->database},
                                 {"set", job->set},
                                 {"settings", job->settings}});
  }
  return encode_record(record);
}

Request decode_request(std::string_view bytes) {
  const Record record = decode_record(bytes);
  Request request{.placement = {text_in(record, "device"), text_in(record, "target"),
                                field<bool>(record, "profiles")}};
  if (find_field(record, "stage") == nullptr) return request;
  request.job = {.stage = number_in<Stage>(record, "stage"),
                 .kernel = text_in(record, "kernel"),
                 .text = text_in(record, "text"),
                 .origin = field<Record>(record, "origin"),
                 .any_device = field<bool>(record, "any_device"),
                 .math = number_in<MathMode>(record, "math"),
                 .schedule = text_in(record, "schedule"),
                 .seed = number_in<std::uint64_t>(record, "seed"),
                 .quick = field<bool>(record, "quick"),
                 .thorough = field<bool>(record, "thorough"),
                 .without = text_in(record, "without"),
                 .inputs = text_in(record, "inputs"),
                 .outputs = text_in(record, "outputs"),
                 .database = text_in(record, "database"),
                 .set = text_in(record, "set"),
                 .settings = field<Record>(record, "settings")};
  return request;
}

std::string encode_result(const StageResult& result) {
  Record record = result_record({result});
  record.insert(record.end(), {number("status_code", result.status),
                               number("ran_on_code", result.ran_on),
                               {"summary", result.summary},
                               {"details", result.details}});
  return encode_record(record);
}

StageResult decode_result(std::string_view bytes) {
  const Record record = decode_record(bytes);
  StageResult result = begin_result(text_in(record, "kernel"), text_in(record, "stage"),
                                    number_in<RanOn>(record, "ran_on_code"));
  result.status = number_in<Status>(record, "status_code");
  for (const Record& finding : field<std::vector<Record>>(record, "findings")) {
    result.findings.push_back({text_in(finding, "kind"), text_in(finding, "message")});
  }
  for (const Record& note : field<std::vector<Record>>(record, "notes")) {
    result.notes.push_back(text_in(note, "message"));
  }
  result.summary = text_in(record, "summary");
  result.details = field<Record>(record, "details");
  return result;
}

}  // namespace kw
