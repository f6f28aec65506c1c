"""Transfer entropy of all ordered pairs at once: a vector addition counts one target against many sources."""

import numpy as np

from esn_core.arrays import Array
from esn_core.kernels.jit import helper, kernel
from esn_core.kernels.lanes import buffer, lane_count, load, store, width

COUNTS_IN_CACHE = 8192  # vectors


class PairCounter:
    """`sources` (transitions, n) holds each node's bin before a transition; `targets` its history·bins + next bin."""

    def __init__(self, sources: Array, targets: Array, bins: int, history: int) -> None:
        transitions, n = sources.shape
        lanes = lane_count(np.float32)
        self._bins, self._pasts = bins, bins**history
        self._targets = np.ascontiguousarray(targets, np.uint16)
        # Bin 0 is left out: its count follows from the others.
        self._indicators = np.zeros((transitions, -(-n * (bins - 1) // lanes) * lanes), np.float32)
        for level in range(1, bins):
            self._indicators[:, (level - 1) * n : level * n] = sources == level
        counts = np.arange(transitions + 1)
        self._n_log_n = counts * np.log2(np.maximum(counts, 1))

    def __call__(self, order: Array) -> Array:
        """Bits from each row's node to each column's, with the sources' transitions taken in `order`."""
        return _all_pairs(self._indicators, order, self._targets, self._bins, self._pasts, self._n_log_n)


@kernel
def _all_pairs(indicators: Array, order: Array, targets: Array, bins: int, pasts: int, n_log_n: Array) -> Array:
    transitions, n = targets.shape
    codes, row = pasts * bins, indicators.shape[1]
    vectors = row // width(indicators)
    group = max(1, COUNTS_IN_CACHE // (codes * vectors))
    bits = np.zeros((n, n))
    for first in range(0, n, group):
        members = min(group, n - first)
        counts, totals = buffer(indicators, members * codes * vectors), np.zeros(members * codes, np.intp)
        for t in range(transitions):
            source = order[t] * vectors
            for member in range(members):
                code = member * codes + targets[t, first + member]
                totals[code] += 1
                for v in range(vectors):
                    at = code * vectors + v
                    store(counts, at, load(counts, at) + load(indicators, source + v))
        for member in range(members):
            for past in range(pasts):
                code = member * codes + past * bins
                _add_past(counts[code * row :], row, totals[code : code + bins], n_log_n, bits[:, first + member])
    for i in range(n):
        for j in range(n):
            value = bits[i, j] / transitions
            bits[i, j] = value if value > 1e-12 and i != j else 0.0
    return bits


@helper
def _add_past(counts: Array, row: int, totals: Array, n_log_n: Array, out: Array) -> None:
    """Add n·I(source; next) for one past of the target. counts[next·row + (bin - 1)·n + source]."""
    bins, n, seen, own = len(totals), len(out), 0, 0.0
    for total in totals:
        seen += total
        own += n_log_n[total]
    if seen == 0:
        return
    # Bin 0 gets what the other bins have not taken: of each next state, and in the last row, of them all.
    taken, in_bin = np.zeros((bins + 1, n), np.uint32), np.zeros(n, np.uint32)
    for level in range(bins - 1):
        for following in range(bins):
            cells = counts[following * row + level * n :]
            for source in range(n):
                count = np.uint32(cells[source])
                out[source] += n_log_n[count]
                in_bin[source] += count
                taken[following, source] += count
        for source in range(n):
            out[source] -= n_log_n[in_bin[source]]
            taken[bins, source] += in_bin[source]
            in_bin[source] = 0
    for source in range(n):
        for following in range(bins):
            out[source] += n_log_n[totals[following] - taken[following, source]]
        out[source] += n_log_n[seen] - own - n_log_n[seen - taken[bins, source]]
