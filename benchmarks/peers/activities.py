"""Turns the GPU activities of repeated calls into one timing."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median, median_low

from peers.results import Timing

CALLS = 15
EVICTION_KERNEL = "evict_l2"


@dataclass(frozen=True)
class Activity:
    name: str
    start_us: float
    duration_us: float


def split_calls(activities: Iterable[Activity]) -> list[list[Activity]]:
    """Each call follows an eviction."""
    calls: list[list[Activity]] = []
    for activity in sorted(activities, key=lambda activity: activity.start_us):
        if EVICTION_KERNEL in activity.name:
            calls.append([])
        elif calls:
            calls[-1].append(activity)
    return [call for call in calls if call]


def busy_us(call: list[Activity]) -> float:
    """The time in which any of the activities runs: neither gaps nor overlaps are charged."""
    total, reached = 0.0, call[0].start_us
    for activity in call:
        total += max(0.0, activity.duration_us - max(0.0, reached - activity.start_us))
        reached = max(reached, activity.start_us + activity.duration_us)
    return total


def span_us(call: list[Activity]) -> float:
    return max(activity.start_us + activity.duration_us for activity in call) - call[0].start_us


def summarize(activities: Iterable[Activity]) -> Timing:
    calls = split_calls(activities)
    if len(calls) <= CALLS // 2:
        raise RuntimeError(f"the profiler saw only {len(calls)} of {CALLS} calls")
    return Timing(
        kernel_us=round(median(map(busy_us, calls)), 2),
        span_us=round(median(map(span_us, calls)), 2),
        launches=median_low(map(len, calls)),
    )
