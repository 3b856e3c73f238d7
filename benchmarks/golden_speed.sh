#!/usr/bin/env bash
# usage: benchmarks/golden_speed.sh [TOOL]
# Times a passing `golden` run over the project's own goldens, five times. The aim is under 1 s.
set -euo pipefail
root=$(readlink -f -- "$(dirname -- "${BASH_SOURCE[0]}")/..")

TIMEFORMAT='%R s'
for _ in 1 2 3 4 5; do
  time "${1:-$root/build/bin/kernwright}" golden "$root/examples/reductions.kw" \
    "$root/benchmarks/workloads.kw" --dir "$root/tests/harness/golden/goldens" --target sm_90,gfx942
done
