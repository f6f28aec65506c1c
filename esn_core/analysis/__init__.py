"""Measures of a reservoir, as plain functions on arrays. W[i, j] is the weight from node j to node i."""
