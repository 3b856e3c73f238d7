#include "runtime/device/counters/range_tally.h"

#include <algorithm>
#include <utility>

#include "kernwright/error.h"

namespace kw {

RangeTally::RangeTally(const RangeRequest& request) : request_(request) {}

void RangeTally::begin_pass() { this_pass_.clear(); }

std::optional<std::size_t> RangeTally::next_range(const std::string& name) {
  const std::size_t index = round_start_ + this_pass_.size();
  this_pass_.push_back(name);
  if (!first_pass_) {
    if (std::cmp_less(counted_.ranges.size(), request_.max_ranges)) {
      ProfileRange& range = counted_.ranges.emplace_back(ProfileRange{.name = name});
      for (const std::string& metric : request_.metrics) range.metrics.push_back({.name = metric});
    } else {
      ++counted_.dropped;
    }
  }
  return index < counted_.ranges.size() ? std::optional(index) : std::nullopt;
}

void RangeTally::push(const std::string& name) {
  const std::string path = open_.empty() ? name : open_.back().name + "/" + name;
  open_.push_back({path, next_range(path)});
}

void RangeTally::pop() { open_.pop_back(); }

std::vector<std::size_t> RangeTally::begin_launch(const std::string& kernel) {
  std::vector<std::size_t> ranges;
  if (!request_.named) {
    if (const auto range = next_range(kernel)) ranges.push_back(*range);
  }
  for (const Open& open : open_) {
    if (open.range) ranges.push_back(*open.range);
  }
  return ranges;
}

void RangeTally::add(const std::vector<std::size_t>& ranges, const Metric& metric) {
  for (const std::size_t range : ranges) {
    for (Metric& total : counted_.ranges.at(range).metrics) {
      if (total.name != metric.name) continue;
      total.value += metric.value;
      for (const MetricInstance& instance : metric.instances) {
        const auto same =
            std::ranges::find(total.instances, instance.where, &MetricInstance::where);
        if (same == total.instances.end()) {
          total.instances.push_back(instance);
        } else {
          same->value += instance.value;
        }
      }
    }
  }
}

void RangeTally::end_pass() {
  if (!first_pass_) first_pass_ = this_pass_;
  if (*first_pass_ == this_pass_) return;
  abandon_round();
  throw InputError(kChangedPass);
}

void RangeTally::end_round() {
  round_start_ = counted_.ranges.size();
  first_pass_.reset();
}

void RangeTally::abandon_round() {
  counted_.ranges.resize(round_start_);
  end_round();
}

CountedRanges RangeTally::collect() {
  CountedRanges counted = std::exchange(counted_, {});
  end_round();
  return counted;
}

}  // namespace kw
