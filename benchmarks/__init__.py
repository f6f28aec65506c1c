"""Measurements behind docs/results.md and docs/performance.md. Run one with `python -m benchmarks.NAME`."""
