"""The benchmarks. run.py is the entry; docs/benchmarks.md gives the method."""
