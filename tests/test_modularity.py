import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from esn_core.analysis.graph import graph_measures, strongest_edges
from esn_core.analysis.modularity import SIGNS, modules, shuffled_null


@given(st.integers(0, 2**32), st.sampled_from([9, 16, 36, 36, 49]), st.floats(0.08, 1), st.sampled_from(SIGNS))
def test_q_is_networkxs_for_the_partition_and_as_high_as_its_best_of_ten(seed, nodes, density, sign):
    rng = np.random.default_rng(seed)
    w = rng.uniform(-1, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < density)
    w[0, 1], w[1, 2] = -0.5, 0.5
    part = np.abs(w) * (w < 0 if sign == "negative" else w > 0) * (1 - np.eye(nodes))
    graph, found = nx.from_numpy_array(part + part.T), modules(w, sign)
    ours = [set(np.flatnonzero(found.labels == label)) for label in set(found.labels)]
    best = max(nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=k)) for k in range(10))
    assert found.q == pytest.approx(nx.community.modularity(graph, ours), abs=1e-12)
    assert found.q > best - 0.005


def test_planted_modules_are_found_and_stand_out_from_chance(rng):
    groups = np.repeat([0, 1, 2], [14, 12, 10])
    w = rng.uniform(-1, 0, (36, 36)) * (groups[:, None] == groups)
    np.testing.assert_array_equal(modules(w, "negative").labels, groups)
    assert shuffled_null(w, "negative").z > 10


def test_sparsity_alone_raises_q_but_not_z(rng):
    w = rng.uniform(-1, 1, (36, 36)) * (rng.random((36, 36)) < 0.1)
    assert modules(w, "negative").q > 0.4
    assert abs(shuffled_null(w, "negative").z) < 3


def test_a_sign_without_edges_has_no_q():
    w = np.ones((4, 4)) - 2 * np.eye(4)
    assert (modules(w, "negative").q, modules(w, "negative").number, shuffled_null(w, "negative")) == (None, 0, None)


def test_the_sparsest_graph_ends_and_gives_the_same_answer_each_time():
    w = np.zeros((36, 36))
    w[3, 7] = -1e-30
    for found in (modules(w, "negative") for _ in range(3)):
        assert (found.q, np.flatnonzero(found.labels == 0).tolist(), found.number) == (0, [3, 7], 1)
    assert shuffled_null(w, "negative").z is None


def test_edges_run_from_column_to_row():
    w = np.array([[9, 0, 0], [0.5, 0, -2], [0, 1, 0]])
    edges = strongest_edges(w)
    assert list(zip(*edges, strict=True)) == [(2, 1, -2), (1, 2, 1), (0, 1, 0.5)]
    assert list(graph_measures(3, edges).values()) == pytest.approx([3, 0.5, 2 / 3, 0, 5 / 6, 2])
    assert graph_measures(3, strongest_edges(0 * w))["reciprocity"] is None
