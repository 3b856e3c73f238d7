#include "harness/hardware/profile/metric_json.h"

#include <utility>

namespace kw {

void add_metrics(Record& record, std::span<const Metric> metrics) {
  Record values;
  Record instances;
  for (const Metric& metric : metrics) {
    values.push_back({metric.name, metric.value});
    Record parts;
    for (const auto& [where, value] : metric.instances) parts.push_back({where, value});
    if (!parts.empty()) instances.push_back({metric.name, std::move(parts)});
  }
  record.push_back({"metrics", std::move(values)});
  if (!instances.empty()) record.push_back({"instances", std::move(instances)});
}

std::vector<Record> range_records(std::span<const ProfileRange> ranges) {
  std::vector<Record> records;
  for (const ProfileRange& range : ranges) {
    add_metrics(records.emplace_back(Record{{"name", range.name}}), range.metrics);
  }
  return records;
}

std::vector<ProfileRange> read_ranges(const std::vector<Record>& records) {
  std::vector<ProfileRange> ranges;
  for (const Record& record : records) {
    ProfileRange& range = ranges.emplace_back(ProfileRange{field<std::string>(record, "name"), {}});
    const Field::Value* instances = find_field(record, "instances");
    for (const auto& [name, value] : field<Record>(record, "metrics")) {
      Metric& metric = range.metrics.emplace_back(Metric{name, std::get<double>(value)});
      if (instances == nullptr || find_field(std::get<Record>(*instances), name) == nullptr)
        continue;
      for (const auto& [where, part] : field<Record>(std::get<Record>(*instances), name)) {
        metric.instances.push_back({where, std::get<double>(part)});
      }
    }
  }
  return ranges;
}

}  // namespace kw
