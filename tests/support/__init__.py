"""What the tests, the benchmarks and the soak run share."""
