"""The compiled code: plain functions on arrays over private numba ones."""
