"""Results as a Markdown table."""

import operator
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean

from peers.results import HEADINGS, OURS, Results, Row


def efficiency(row: Row, time: float | None) -> float | None:
    return row.floor_us / time if row.floor_us and time else None


def time_of(contender: str) -> Callable[[Row], float | None]:
    return lambda row: row.timings[contender].kernel_us if contender in row.timings else None


our_time = time_of(OURS)


def best_peer_time(row: Row) -> float | None:
    return min((t.kernel_us for name, t in row.timings.items() if name != OURS), default=None)


def speed_up(row: Row, their_time: Callable[[Row], float | None] = best_peer_time) -> float | None:
    ours, theirs = our_time(row), their_time(row)
    return theirs / ours if ours and theirs else None


def number(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def time_cell(row: Row, contender: str) -> str:
    return number(time_of(contender)(row), 1) or ("failed" if contender in row.errors else "")


def gap(row: Row) -> str:
    ours, best = our_time(row), best_peer_time(row)
    return f"{ours / best - 1:+.1%} ({ours - best:+.1f} µs)" if ours and best else ""


def workload_cells(row: Row, contenders: Sequence[str]) -> list[str]:
    return [
        number(None if row.bytes is None else row.bytes / 1e6, 1),
        number(row.floor_us, 1),
        *(time_cell(row, name) for name in contenders),
        number(efficiency(row, our_time(row)), 2),
        number(efficiency(row, best_peer_time(row)), 2),
        gap(row),
        number(speed_up(row), 2),
    ]


def mean(values: Sequence[float | None], text: Callable[[float], str] = "{:.2f}".format) -> str:
    known = [value for value in values if value]
    if not known:
        return ""
    share = "" if len(known) == len(values) else f" ({len(known)} of {len(values)})"
    return f"**{text(geometric_mean(known))}**{share}"


def mean_cells(rows: Sequence[Row], contenders: Sequence[str]) -> list[str]:
    def mean_efficiency(time: Callable[[Row], float | None]) -> str:
        return mean([efficiency(row, time(row)) for row in rows])

    ratios = [speed_up(row) for row in rows]
    return [
        "",
        "",
        *(mean_efficiency(time_of(name)) for name in contenders),
        mean_efficiency(our_time),
        mean_efficiency(best_peer_time),
        mean(ratios, lambda ratio: f"{1 / ratio - 1:+.1%}"),
        mean(ratios),
    ]


def summary(rows: Mapping[str, Row]) -> list[str]:
    lines = []
    for title, time in (("the best peer", best_peer_time), ("torch.compile", time_of("compile"))):
        if text := mean([speed_up(row, time) for row in rows.values()]):
            lines += [f"- Speed-up over {title}, in the geometric mean: {text}"]
    pairs = {name: (our_time(row), best_peer_time(row)) for name, row in rows.items()}
    times = {name: (ours, best) for name, (ours, best) in pairs.items() if ours and best}
    for unit, measure in (("%", operator.truediv), ("µs", operator.sub)):
        if times:
            _, worst = max((measure(*pair), name) for name, pair in times.items())
            lines += [f"- Worst gap in {unit}: {worst}, {gap(rows[worst])}"]
    return ["", *lines] if lines else []


def caption(results: Results) -> list[str]:
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    lines = [f"{results.card or 'Unknown card'}{'; ' if versions else ''}{versions}."]
    lines += ["Times are `kernel_us`, in µs. A negative gap means that Kernwright is faster."]
    lines += ["The floor is the one that `kernwright bench` gives, and efficiency is floor / time."]
    lines += ["The speed-up is the best peer's time over Kernwright's."]
    if results.settings:
        lines += [f"With `--set {results.settings}`."]
    if results.dynamic:
        lines += ["torch.compile has symbolic sizes."]
    if not results.complete:
        lines += ["**The run did not finish.**"]
    return lines


def markdown(results: Results) -> str:
    contenders = [OURS, *results.peers]
    headings = ["workload", "MB", "floor", "Kernwright", *map(HEADINGS.__getitem__, results.peers)]
    headings += ["our efficiency", "best peer's efficiency", "gap to best peer", "speed-up"]
    table = [headings, ["---", *["--:"] * (len(headings) - 1)]]
    table += [[name, *workload_cells(row, contenders)] for name, row in results.rows.items()]
    table += [["geometric mean", *mean_cells(list(results.rows.values()), contenders)]]

    lines = [*caption(results), "", *(f"| {' | '.join(cells)} |" for cells in table)]
    lines += ["", "The last row averages each contender's efficiency, the gap and the speed-up."]
    lines += summary(results.rows)
    failures = [
        f"- {name}, {contender}: `` {' '.join(error.split())} ``"
        for name, row in results.rows.items()
        for contender, error in row.errors.items()
    ]
    return "\n".join([*lines, "", "Failures:", *failures] if failures else lines)
