"""How time and memory grow with the number of cases."""

from collections.abc import Iterator
from dataclasses import replace

from harness.bench import Bench
from harness.race import race
from harness.runners import Suite
from harness.table import Row, mebibytes, overhead, within


def measure(bench: Bench) -> Iterator[Row]:
    small, large = (
        replace(Suite(bench, ["/bin/true"], cases).commander(), name=f"{cases:,} cases")
        for cases in (bench.size(2000), bench.size(20_000))
    )
    seconds = race([small, large], turns=3)
    yield overhead(f"{large.name}, serial", seconds[large.name], small.name, seconds[small.name], at_most=11)

    huge = Suite(bench, ["/bin/true"], bench.size(100_000))
    yield within(f"Memory for {huge.cases:,} cases", huge.commander().peak_bytes(), 150 * 2**20, mebibytes)
