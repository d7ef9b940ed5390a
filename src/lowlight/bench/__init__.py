"""The benchmarks, with their tables and reports."""
