import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features
from reservoirpy.nodes import RLS, Reservoir

from esn_core.kernels import lanes
from esn_core.kernels.correlation import PastCorrelator
from esn_core.kernels.learning import Rule, learn
from esn_core.kernels.population import copied_parents, gene_spread
from esn_core.kernels.radius import spectral_radius
from esn_core.kernels.threads import parallel_map
from tests import naive

seeds = st.integers(0, 2**32)
RULE = Rule(0.7, 0.1, True, "output", 0)


def problem(rng, nodes, steps, count=1, dtype="float64"):
    genes = rng.uniform(-1, 1, (count, nodes, nodes)).astype(np.float32)
    scales = np.array([0.9 / naive.radius(w) for w in genes], dtype)
    stream = np.stack([*rng.uniform(-1, 1, (2, steps)), np.ones(steps)])
    return genes, scales, rng.uniform(-1, 1, (1, 3, nodes)), stream[None]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-8), ("float32", 2e-3)])
@given(seeds, st.integers(2, 41), st.sampled_from(["output", "teacher", "none"]), st.booleans(), st.floats(0.7, 1))
def test_learning_agrees_with_the_naive_recursion(dtype, tolerance, seed, nodes, feedback, bounded, mu):
    # Short, because a random reservoir that hears its own output is chaotic.
    genes, scales, wiring, stream = problem(np.random.default_rng(seed), nodes, 16, dtype=dtype)
    learned = learn(genes, scales, wiring, stream, Rule(mu, 0.3, bounded, feedback, 5), outputs=True, states=True)
    u, d, _ = stream[0]
    outputs, states = naive.learn(genes[0] * scales, wiring[0], u, d, mu, 0.3, bounded, feedback)
    np.testing.assert_allclose(learned.outputs[0], outputs, atol=tolerance)
    np.testing.assert_allclose(learned.states[0], states, atol=tolerance)
    assert learned.mse[0] == pytest.approx(np.mean((outputs - d)[5:] ** 2), rel=10 * tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-3)])
def test_learning_stays_accurate_over_a_whole_stream(rng, dtype, tolerance):
    genes, scales, wiring, stream = problem(rng, 36, 480, dtype=dtype)
    learned = learn(genes, scales, wiring, stream, RULE._replace(feedback="teacher"), outputs=True)
    outputs, _ = naive.learn(genes[0] * scales, wiring[0], *stream[0, :2], feedback="teacher")
    np.testing.assert_allclose(learned.outputs[0], outputs, atol=tolerance)


def test_learning_agrees_with_reservoirpy(rng):
    genes, scales, wiring, stream = problem(rng, 36, 300)
    learned = learn(genes, scales, wiring, stream, Rule(0.98, 0.1, False, "teacher", 0), outputs=True, states=True)
    (w_in, w_fb, w_out), (u, d, _) = wiring[0], stream[0]
    node = Reservoir(W=genes[0] * scales, Win=np.column_stack([w_in, w_fb]))
    states = node.run(np.column_stack([u, np.append(0, d[:-1])]))
    readout = RLS(alpha=0.1, forgetting=0.98, fit_bias=False, Wout=w_out[:, None].copy())
    before = [states[0] @ w_out]  # its own result is the output after the update
    for t in range(len(u) - 1):
        readout.partial_fit(states[t : t + 1], d[t : t + 1, None])
        before.append(states[t + 1] @ readout.Wout[:, 0])
    np.testing.assert_allclose(learned.states[0], states, atol=1e-12)
    np.testing.assert_allclose(learned.outputs[0], before, atol=1e-7)


def test_noise_cannot_be_learnt(rng):
    genes, scales, wiring, stream = problem(rng, 36, 480)
    assert learn(genes, scales, wiring, stream, RULE).mse[0] > np.mean(stream[0, 1] ** 2)


def test_a_score_does_not_depend_on_its_neighbours_or_the_threads(rng, monkeypatch):
    genes, scales, wiring, stream = problem(rng, 9, 200, count=37, dtype="float32")
    scales[3] = np.nan
    together = learn(genes, scales, wiring, stream, RULE).mse
    monkeypatch.setenv("ESN_THREADS", "1")
    alone = [learn(genes[[k]], scales[[k]], wiring, stream, RULE).mse[0] for k in range(37)]
    np.testing.assert_array_equal(together, alone)
    assert np.flatnonzero(np.isnan(together)).tolist() == [3]


def test_a_long_constant_input_stays_finite(rng):
    genes, scales, wiring, stream = problem(rng, 36, 5000, dtype="float32")
    assert learn(genes, scales, wiring, np.ones_like(stream), RULE._replace(unscored=100)).mse[0] < 1e-6


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_tanh_is_good_to_a_few_units_in_the_last_place(dtype):
    @numba.njit
    def apply(values):
        for v in range(len(values) // lanes.width(values)):
            lanes.store(values, v, lanes.tanh(lanes.load(values, v)))

    magnitudes = np.append(np.geomspace(1e-20, 50, 4094), [0, np.inf])
    values = np.append(magnitudes, -magnitudes).astype(dtype)
    expected = np.tanh(values.astype(float))
    apply(values)
    np.testing.assert_allclose(values, expected, rtol=5 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 3e-5)])
@given(seeds, st.integers(2, 45), st.floats(0.02, 1))
def test_radius_agrees_with_lapack(dtype, tolerance, seed, nodes, density):
    rng = np.random.default_rng(seed)
    shape = (11, nodes, nodes)
    matrices = (rng.uniform(-1, 1, shape) * (rng.random(shape) < density)).astype(np.float32)
    expected = [naive.radius(matrix) for matrix in matrices]
    np.testing.assert_allclose(spectral_radius(matrices, dtype), expected, rtol=tolerance)


def test_radius_of_awkward_matrices():
    chain, eye = np.eye(36, k=1), np.eye(36)
    matrices = np.array([0 * eye, chain, chain + 0.01 * eye, chain + eye, np.roll(eye, 1, 0), 1e-30 * eye], np.float32)
    np.testing.assert_allclose(spectral_radius(matrices, "float32"), [0, 0, 0.01, 1, 1, 1e-30], rtol=1e-5)


@given(seeds, st.integers(1, 40), st.integers(1, 700))
def test_correlation_with_the_past_agrees_with_direct_sums(seed, columns, steps):
    rng = np.random.default_rng(seed)
    u, series = rng.normal(size=250 + steps), rng.normal(size=(steps, columns))
    expected = [u[250 - k : 250 - k + steps] @ series for k in range(1, 201)]
    np.testing.assert_allclose(PastCorrelator(u, 250, steps, 200)(series), expected, atol=1e-10)


def test_population_passes(rng):
    parents = rng.random((6, 50), np.float32)
    assert gene_spread(parents) == pytest.approx(parents.std(axis=0).mean())
    children = parents[[2, 2, 4, 5]]
    children[2, -1] = 7
    assert copied_parents(children, parents, np.array([2, 3, 4, 5])).tolist() == [2, 2, -1, 5]


def test_parallel_map_keeps_order_nests_and_raises():
    assert parallel_map(lambda i: sum(parallel_map(abs, range(i))), range(30)) == [sum(range(i)) for i in range(30)]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: 1 / (i - 20), range(30))


def test_a_history_is_the_same_bits_whatever_the_processors_vectors(home):
    program = """
import esn_core
from esn_core.kernels.lanes import VECTOR_BYTES
history = esn_core.run("continual", {"search.population": 21, "search.generations": 15}, progress=False).history()
print(VECTOR_BYTES, {name: values.tolist() for name, values in history.items()})
"""
    own = get_host_cpu_features()
    processors = [{}, {"NUMBA_CPU_NAME": "generic"}]
    if "+avx512f" in own:
        processors.append({"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""})
    elif "+avx2" in own:  # AVX-512's layout in AVX2's instructions: of two entries, LLVM heeds the later
        processors.append({"NUMBA_CPU_FEATURES": f"+avx512f,{own}"})
    widths, histories = zip(
        *(
            subprocess.check_output([sys.executable, "-c", program], env=os.environ | one).split(b" ", 1)
            for one in processors
        ),
        strict=True,
    )
    assert (len(set(widths)), len(set(histories))) == (len(processors) - 1, 1)
