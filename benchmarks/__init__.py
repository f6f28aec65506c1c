"""Measurements behind docs/performance.md. `python -m benchmarks` runs them all, or those named."""
