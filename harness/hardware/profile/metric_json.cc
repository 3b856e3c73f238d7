#include "harness/hardware/profile/metric_json.h"

namespace kw {

void add_metrics(Json& record, std::span<const Metric> metrics) {
  record["metrics"] = Json::object();
  for (const Metric& metric : metrics) {
    record["metrics"][metric.name] = metric.value;
    for (const auto& [where, value] : metric.instances)
      record["instances"][metric.name][where] = value;
  }
}

JsonList ranges_json(std::span<const ProfileRange> ranges) {
  JsonList records;
  for (const ProfileRange& range : ranges) {
    add_metrics(records.emplace_back(Json{{"name", range.name}}), range.metrics);
  }
  return records;
}

std::vector<ProfileRange> read_ranges(const JsonList& records) {
  std::vector<ProfileRange> ranges;
  for (const Json& record : records) {
    ProfileRange& range =
        ranges.emplace_back(ProfileRange{record.at("name").get<std::string>(), {}});
    for (const auto& [name, value] : record.at("metrics").items()) {
      Metric& metric = range.metrics.emplace_back(Metric{name, value.get<double>()});
      for (const auto& [where, part] :
           object_or_empty(object_or_empty(record, "instances"), name).items()) {
        metric.instances.push_back({where, part.get<double>()});
      }
    }
  }
  return ranges;
}

}  // namespace kw
