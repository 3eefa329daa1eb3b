"""Timings beside peers; make bench-python and make bench-spark run them."""
