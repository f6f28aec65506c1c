"""Slow, plain statements of what the fast paths compute, in float64."""

from collections import Counter

import numpy as np


def radius(w):
    return np.abs(np.linalg.eigvals(np.asarray(w, float))).max()


def capped(p, ceiling):
    """Write p as a sum of d·u·uᵀ, where the j-th u ends in a 1 at row j, and cap each d."""
    rest, result = p.copy(), np.zeros_like(p)
    for j in reversed(range(len(p))):
        d, u = rest[j, j], rest[:, j] / rest[j, j]
        u[j + 1 :] = 0
        rest -= d * np.outer(u, u)
        result += min(d, ceiling) * np.outer(u, u)
    return result


def learn(w, wiring, u, d, mu=0.7, delta=0.1, bounded=True, feedback="output", frozen_from=np.inf):
    """The outputs before each update, and the states."""
    w_in, w_fb, w_out = np.array(wiring, float)
    x, heard, p = np.zeros(len(w)), 0.0, np.eye(len(w)) / delta
    outputs, states = np.zeros(len(u)), np.zeros((len(u), len(w)))
    for t in range(len(u)):
        states[t] = x = np.tanh(w @ x + w_in * u[t] + w_fb * heard)
        outputs[t] = w_out @ x
        p = (p - p @ np.outer(x, x) @ p / (mu + x @ p @ x)) / mu
        p = (p + p.T) / 2
        if t < frozen_from:
            w_out = w_out - p @ x * (outputs[t] - d[t])
        if bounded:
            p = capped(p, 1 / delta)
        heard = outputs[t] if feedback == "output" else d[t] if feedback == "teacher" else 0
    return outputs, states


def narma(u, order):
    u, y = np.append(np.zeros(order), u), np.zeros(len(u) + order + 1)
    for t in range(order, len(u)):
        y[t + 1] = 0.3 * y[t] + 0.05 * y[t] * y[t - order + 1 : t + 1].sum() + 1.5 * u[t - order + 1] * u[t] + 0.1
    return y[order + 1 :]


def cost(w, columns):
    return sum(
        abs(float(weight)) * np.hypot(i // columns - j // columns, i % columns - j % columns)
        for (i, j), weight in np.ndenumerate(w)
    )


def dominated(points):
    return np.array([any((other <= point).all() and (other < point).any() for other in points) for point in points])


def transfer_entropy(source_blocks, target_blocks, history):
    seen = Counter(
        (tuple(target[t - history : t]), source[t - 1], target[t])
        for source, target in zip(source_blocks, target_blocks, strict=True)
        for t in range(history, len(target))
    )
    pasts, with_source, with_next = Counter(), Counter(), Counter()
    for (past, source, following), count in seen.items():
        pasts[past] += count
        with_source[past, source] += count
        with_next[past, following] += count
    return sum(
        count / seen.total() * np.log2(count / with_source[past, source] / (with_next[past, following] / pasts[past]))
        for (past, source, following), count in seen.items()
    )


def leaky_states(w, w_in, leak, u):
    states = np.zeros((len(u) + 1, len(w)))
    for t, value in enumerate(u):
        states[t + 1] = states[t] + leak * (np.tanh(w @ states[t] + w_in[:, 0] + w_in[:, 1] * value) - states[t])
    return states[1:]


def memory_curve(states, u):
    """One ridge regression after another, each with a bias that is not penalised."""
    z = np.column_stack([np.ones(len(u)), u, states])
    penalty = 1e-4 * np.eye(z.shape[1])[1:]
    solver = np.linalg.pinv(np.vstack([z[200:2200], penalty]))[:, :2000]
    return np.array(
        [np.corrcoef(z[2200:] @ (solver @ u[200 - k : 2200 - k]), u[2200 - k : -k])[0, 1] ** 2 for k in range(1, 201)]
    )


def rank(states):
    values = np.linalg.svd(states, compute_uv=False)
    return next(k for k in range(len(values) + 1) if values[:k].sum() >= 0.99 * values.sum())


def capacity(w, w_in, leak, wide, narrow):
    states = leaky_states(w, w_in, leak, wide)
    curve = memory_curve(states, wide)
    return (
        min(curve[curve > 0.02].sum(), len(w)),
        rank(states[200:1200]),
        rank(leaky_states(w, w_in, leak, narrow)[200:]),
    )
