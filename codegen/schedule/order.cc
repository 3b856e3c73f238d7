#include "codegen/schedule/order.h"

#include <algorithm>

#include "ir/dtype.h"

namespace kw {
namespace {

bool rounds(const Reducer& reducer) {
  return is_float(reducer.dtype) && reducer.kind != ReducerKind::max &&
         reducer.kind != ReducerKind::min && !reducer.tracks_index();
}

}  // namespace

std::string summation_order(const Plan& plan) {
  std::string order = plan.fusion > Fusion::merged ? to_string(plan.fusion) : "";
  for (const PlannedLaunch& launch : plan.launches) {
    if (std::ranges::none_of(launch.group.all<Value::State>(), rounds, &Value::State::reducer) &&
        std::ranges::none_of(launch.group.all<Value::Scan>(), rounds, &Value::Scan::reducer))
      continue;
    // What is cleared here is known not to matter, so a new knob counts until it is listed.
    Schedule schedule = launch.schedule;
    schedule.occupancy = 0;
    schedule.streaming = schedule.streaming_stores = schedule.overlap = schedule.reverse = false;
    if (schedule.split == 1) schedule.finish = Finish::launch;
    if (schedule.lanes == Lanes::columns && !launch.domain.reduces_across_rows) {
      schedule.teams = schedule.row_unroll = 1;
    }
    order += to_string(schedule) + '\n';
  }
  return order;
}

}  // namespace kw
