"""What a round of `<for>` costs beside a round of `<repeat>`."""

from collections.abc import Iterator
from dataclasses import replace

from harness.bench import Bench
from harness.race import race
from harness.runners import commander
from harness.table import Row, overhead

from topics.growth import MEASUREMENT


def measure(bench: Bench) -> Iterator[Row]:
    rounds = bench.size(1_000_000)
    loops = {
        "`<for>`": f'<for each="i" from="1" to="{rounds}">{MEASUREMENT}</for>',
        "`<repeat>`": f'<repeat times="{rounds}">{MEASUREMENT}</repeat>',
    }
    runs = [
        replace(commander(bench, f'<case id="LOOP">{loop}</case>', 1), name=name)
        for name, loop in loops.items()
    ]
    seconds = race(runs, turns=3)
    yield overhead(
        f"{rounds:,} rounds of `<for>`", seconds["`<for>`"], "`<repeat>`", seconds["`<repeat>`"], 1
    )
