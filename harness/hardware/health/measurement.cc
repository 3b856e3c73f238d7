#include "harness/hardware/health/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw::health {
namespace {

int int_in(const Record& record, std::string_view key) {
  return static_cast<int>(field<std::int64_t>(record, key));
}

const std::string& text_in(const Record& record, std::string_view key) {
  return field<std::string>(record, key);
}

}  // namespace

Check parse_check(std::string_view name) {
  const auto* const found = std::ranges::find(kCheckNames, name);
  if (found != kCheckNames.end()) return static_cast<Check>(found - kCheckNames.begin());
  throw InputError(fmt::format("unknown check '{}' (known: {}){}", name, join_names(kCheckNames),
                               did_you_mean(name, kCheckNames)));
}

Record to_record(const MemorySetup& setup) {
  return {{"block", std::int64_t{setup.block}},
          {"unroll", std::int64_t{setup.unroll}},
          {"non_temporal", name_of(setup.non_temporal)},
          {"buffer_bytes", setup.buffer_bytes}};
}

MemorySetup setup_from(const Record& record) {
  const auto* const mode = std::ranges::find(kNonTemporalNames, text_in(record, "non_temporal"));
  return {int_in(record, "block"), int_in(record, "unroll"),
          static_cast<NonTemporal>(mode - kNonTemporalNames.begin()),
          field<std::int64_t>(record, "buffer_bytes")};
}

Record to_record(const Gpu& gpu) {
  return {{"id", gpu.id},
          {"gpu", std::int64_t{gpu.ordinal}},
          {"name", gpu.name},
          {"model", gpu.model},
          {"target", gpu.target},
          {"sm_count", std::int64_t{gpu.sm_count}},
          {"peak_gb_per_s", gpu.memory_peak}};
}

Gpu gpu_from(const Record& record) {
  return {text_in(record, "id"),
          int_in(record, "gpu"),
          text_in(record, "name"),
          text_in(record, "model"),
          text_in(record, "target"),
          int_in(record, "sm_count"),
          field<double>(record, "peak_gb_per_s")};
}

Record to_record(const Measurement& measurement) {
  std::vector<Record> notes;
  notes.reserve(measurement.notes.size());
  for (const std::string& note : measurement.notes) notes.push_back({{"message", note}});
  Record record{{"gpu", static_cast<std::int64_t>(measurement.gpu)},
                {"gb_per_s", measurement.gb_per_s},
                {"setup", to_record(measurement.setup)},
                {"link", measurement.link},
                {"link_peak", measurement.link_peak},
                {"notes", std::move(notes)}};
  if (measurement.peer) record.push_back({"peer", static_cast<std::int64_t>(*measurement.peer)});
  if (const auto& problem = measurement.problem) {
    record.insert(record.end(), {{"kind", problem->kind}, {"message", problem->message}});
  }
  return record;
}

Measurement measurement_from(const Record& record) {
  Measurement measurement{.gpu = static_cast<std::size_t>(int_in(record, "gpu")),
                          .gb_per_s = field<double>(record, "gb_per_s"),
                          .setup = setup_from(field<Record>(record, "setup")),
                          .link = text_in(record, "link"),
                          .link_peak = field<double>(record, "link_peak")};
  if (find_field(record, "peer") != nullptr) measurement.peer = int_in(record, "peer");
  if (find_field(record, "kind") != nullptr) {
    measurement.problem = {text_in(record, "kind"), text_in(record, "message")};
  }
  for (const Record& note : field<std::vector<Record>>(record, "notes")) {
    measurement.notes.push_back(text_in(note, "message"));
  }
  return measurement;
}

}  // namespace kw::health
