"""The contracts of a traced kernel: those stated, and those that follow from its indexing."""

import collections
from collections.abc import Mapping

import sympy
import torch

from .errors import TraceError
from .printer import Printer, reachable
from .sizes import Sizes
from .translator import Translator
from .values import VIEWS


def _index_ranges(translator: Translator, sizes: Sizes) -> dict[str, str]:
    """For each input that indexes an axis, the values for which eager does not raise.

    Where it indexes several, as the columns of a table may, the narrowest range serves them all.
    """
    names = {x.value: x.name for x in translator.declared.values()}
    domains = collections.defaultdict(list)
    for value in reachable(y.value for y in translator.outputs):
        source = value
        if "range" in value.attributes:
            while source.op in (*VIEWS, "alias") or (
                source.op == "cast" and source.dtype == torch.int64
            ):
                source = source.operands[0]
            if source in names and source.dtype in (torch.int32, torch.int64):
                domains[names[source]].append(value.attributes)
    spell, contracts = Printer(sizes).constant, {}
    for name, uses in domains.items():
        lows, highs = zip(*(use["range"] for use in uses), strict=True)
        low = 0 if 0 in lows else sympy.Max(*lows)
        high = sympy.Min(*highs)
        also = sorted(set.intersection(*(set(use["also"]) for use in uses)))
        if high != 0:
            contracts[name] = f"range={spell([low, high])}" + (
                f" also={spell(also)}" if also else ""
            )
    return contracts


def state_contracts(translator: Translator, sizes: Sizes, stated: Mapping[str, str]) -> None:
    inputs = {x.name: x for x in translator.declared.values()}
    for name in stated.keys() - inputs.keys():
        raise TraceError(f"contracts= names '{name}', but the inputs are {', '.join(inputs)}")
    ranges = _index_ranges(translator, sizes)
    for name, x in inputs.items():
        x.contract = stated.get(name, "")
        if name in ranges and "range" not in x.contract:
            x.contract = f"{ranges[name]} {x.contract}"
