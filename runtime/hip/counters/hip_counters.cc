#include "runtime/hip/hip_counters.h"

#include <utility>

#include "runtime/hip/counters/dispatch_ranges.h"
#include "runtime/hip/counters/metric_set.h"
#include "runtime/hip/counters/polling_sampler.h"

namespace kw {
namespace {

class AgentCatalog final : public MetricCatalog {
 public:
  AgentCatalog(CounterAgent& agent, CounterMode mode) : agent_(agent), mode_(mode) {}

  std::vector<MetricInfo> list() override { return list_metrics(agent_, mode_); }

  int passes(const std::vector<std::string>& metrics) override {
    return static_cast<int>(plan_passes(agent_, mode_, metrics).size());
  }

 private:
  CounterAgent& agent_;
  CounterMode mode_;
};

class AgentCounters final : public Counters {
 public:
  explicit AgentCounters(std::function<CounterAgent&()> find_agent)
      : find_agent_(std::move(find_agent)) {}

  std::unique_ptr<MetricCatalog> catalog(CounterMode mode) override {
    return std::make_unique<AgentCatalog>(find_agent_(), mode);
  }

  std::unique_ptr<RangeCounters> count_ranges(const RangeRequest& request) override {
    return count_dispatches(find_agent_(), request);
  }

  std::unique_ptr<CounterSampler> sample(const SampleRequest& request) override {
    return sample_by_polling(find_agent_(), request);
  }

 private:
  std::function<CounterAgent&()> find_agent_;
};

}  // namespace

std::unique_ptr<Counters> agent_counters(std::function<CounterAgent&()> find_agent) {
  return std::make_unique<AgentCounters>(std::move(find_agent));
}

}  // namespace kw
