"""The best way to merge a variable's fine bins into a few, by dynamic programming."""

import math

import numpy as np

from fewfit.engine.kernels.compiler import kernel


@kernel
def best_segments(
    sums: np.ndarray,
    fewest: float,
    ridge: float,
    cut_price: float,
    turn_price: float,
    most_cuts: int,
    most_turns: int,
    sign: int,
    cuts: np.ndarray,
) -> tuple[float, int]:
    """Write each cut's first upper bin to `cuts`; return their gain over one segment, and their count.

    `sums` holds the running totals, from 0, of the bins' scores G, weights H and rows. A segment has
    the value G / (H + ridge) and gains G² / (H + ridge) / 2. The values turn at most `most_turns`
    times, and first move in the direction `sign`, unless that is 0.
    """
    ends = sums.shape[1]
    values, gains = np.empty((ends, ends)), np.empty((ends, ends))
    for a in range(ends):
        for b in range(a + 1, ends):
            score = sums[0, b] - sums[0, a]
            values[a, b] = score / (sums[1, b] - sums[1, a] + ridge)
            gains[a, b] = (
                score * values[a, b] / 2 if sums[2, b] - sums[2, a] >= fewest else -math.inf
            )

    # By the cuts so far, the last segment's ends, and a state: twice the turns, plus 1 if it rose.
    states = 2 * (most_turns + 1)
    totals = np.empty((most_cuts + 1, ends, ends, states))
    origins = np.empty((most_cuts + 1, ends, ends, states), np.int64)
    best, count, start, state = -math.inf, 0, 0, 0
    for k in range(1, most_cuts + 1):
        for b in range(k, ends - 1):
            for c in range(b + 1, ends):
                here = totals[k, b, c]
                for s in range(states):
                    here[s] = -math.inf
                if gains[b, c] == -math.inf:
                    continue
                for a in range(k - 1, 1 if k == 1 else b):
                    rose = 1 if values[b, c] > values[a, b] else 0
                    if k == 1:
                        if sign != 1 - 2 * rose:
                            here[rose] = gains[a, b]
                        continue
                    for earlier in range(states):
                        turned = (earlier & 1) ^ rose
                        s = ((earlier >> 1) + turned) * 2 + rose
                        total = totals[k - 1, a, b, earlier] - turn_price * turned
                        if s < states and total > here[s] + 1e-9:
                            here[s], origins[k, b, c, s] = total, a * states + earlier
                for s in range(states):
                    here[s] += gains[b, c] - cut_price
                    if c == ends - 1 and here[s] > best + 1e-9:
                        best, count, start, state = here[s], k, b, s

    stop = ends - 1
    for k in range(count, 0, -1):
        cuts[k - 1] = start
        if k > 1:
            origin = origins[k, start, stop, state]
            start, stop, state = origin // states, start, origin % states
    return best - sums[0, ends - 1] * values[0, ends - 1] / 2, count
