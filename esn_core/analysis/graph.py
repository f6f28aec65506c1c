"""A reservoir's connections as a list of edges and as a networkx graph."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from esn_core.arrays import Array

if TYPE_CHECKING:
    import networkx as nx


class Edges(NamedTuple):
    sources: Array
    targets: Array
    weights: Array


def strongest_edges(w: Array, count: int | None = None) -> Edges:
    """The non-zero weights between distinct nodes, strongest first."""
    targets, sources = np.nonzero(w * (1 - np.eye(len(w))))
    order = np.argsort(-np.abs(w[targets, sources]), kind="stable")[:count]
    return Edges(sources[order], targets[order], w[targets, sources][order])


def directed_graph(nodes: int, edges: Edges) -> "nx.DiGraph":
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(range(nodes))
    graph.add_weighted_edges_from(zip(*(column.tolist() for column in edges), strict=True))
    return graph


def graph_measures(nodes: int, edges: Edges) -> dict[str, float | None]:
    """Of which edges there are, whatever their weights. Clustering and efficiency ignore direction."""
    import networkx as nx

    graph = directed_graph(nodes, edges)
    undirected = nx.Graph(graph.edges)
    undirected.add_nodes_from(graph)
    return {
        "edges": graph.number_of_edges(),
        "density": nx.density(graph),
        "reciprocity": nx.overall_reciprocity(graph) if graph.number_of_edges() else None,
        "clustering": nx.average_clustering(undirected),
        "efficiency": nx.global_efficiency(undirected),
        "strong_components": nx.number_strongly_connected_components(graph),
    }
