"""Peak memory for a long soak, and for many cases."""

import re
import shutil
from collections.abc import Iterator

from harness.bench import Bench
from harness.runners import commander
from harness.table import Row, mebibytes, within

from topics.growth import MEASUREMENT, cases, reading, recorded

MIB = 2**20


def measure(bench: Bench) -> Iterator[Row]:
    steps = bench.size(10_000_000)
    soak = commander(bench, f'<case id="SOAK"><repeat times="{steps // 2}">{MEASUREMENT}</repeat></case>', 1)
    work = f"Memory for `{{}}`, a soak of {steps:,} steps"
    yield within(work.format("run"), soak.peak_bytes(), 100 * MIB, mebibytes)
    folder = recorded(bench, soak)
    for command, prints in ("report", "PASSED"), ("profile", "SOAK"):
        peak = reading(bench, [command, folder], prints).peak_bytes()
        yield within(work.format(command), peak, 100 * MIB, mebibytes)
    shutil.rmtree(folder)

    count = bench.size(100_000)
    tagged = cases(count)
    plain = re.sub(' tags="[^"]*"', "", tagged)
    work = f"Memory for {count:,} cases, each with a requirement and a measurement"
    for label, schedule in (work, plain), ("The same, with two tags each", tagged):
        yield within(label, commander(bench, schedule, count).peak_bytes(), 150 * MIB, mebibytes)
