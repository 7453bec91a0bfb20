"""Benchmarks, each run from the top of the checkout as `python -m benchmarks.NAME`."""
