"""One suite, a command repeated as so many cases, written for each test runner with its reports on."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from harness.bench import Bench
from harness.race import Contender, require

COMMANDER = "commander"


def require_passes(runner: str, passes: int, cases: int) -> None:
    require(passes == cases, f"{runner} reports {passes} passes of {cases} cases")


def junit_passes(report: Path) -> int:
    return sum(
        not any(child.tag in ("failure", "error", "skipped") for child in element)
        for _, element in ElementTree.iterparse(report)
        if element.tag == "testcase"
    )


def repeated_cases(step: str, cases: int) -> str:
    return "".join(f'<case id="case-{number}">{step}</case>\n' for number in range(cases))


def commander(bench: Bench, declarations: str, cases: int, options: Sequence[str] = ()) -> Contender:
    """Runs a schedule of these declarations, with default settings, into the folder `out`."""

    def verify(folder: Path) -> None:
        require_passes(COMMANDER, junit_passes(folder / "out/junit.xml"), cases)
        for name in ("journal.jsonl", "report.xml", "report.html"):
            require((folder / "out" / name).is_file(), f"the commander wrote no {name}")

    folder = bench.folder({"schedule.xml": f'<schedule name="bench">\n{declarations}</schedule>\n'})
    command: list[str | Path] = [bench.commander, "run", "schedule.xml", "--out", "out", *options]
    return Contender(COMMANDER, command, folder, verify)


def writing_junit(
    bench: Bench, name: str, command: Sequence[str], files: dict[str, str], cases: int
) -> Contender:
    def verify(folder: Path) -> None:
        require_passes(name, junit_passes(folder / "junit.xml"), cases)

    return Contender(name, command, bench.folder(files), verify)


def robot_suite(bench: Bench, library: str, keywords: str, cases: int) -> Contender:
    """Runs so many tests of these indented lines."""

    def verify(folder: Path) -> None:
        total = ElementTree.parse(folder / "output.xml").findall("statistics/total/stat")[0]
        require_passes("Robot Framework", int(total.attrib["pass"]), cases)

    tests = "".join(f"case-{number}\n{keywords}" for number in range(cases))
    suite = f"*** Settings ***\nLibrary    {library}\n*** Test Cases ***\n{tests}"
    command = [bench.peer("Robot Framework", "robot"), "suite.robot"]
    return Contender("Robot Framework", command, bench.folder({"suite.robot": suite}), verify)


@dataclass(frozen=True)
class Suite:
    bench: Bench
    command: Sequence[str]
    cases: int
    jobs: int = 1

    def commander(self) -> Contender:
        step = f"<step run={quoteattr(shlex.join(self.command))}/>"
        return commander(self.bench, repeated_cases(step, self.cases), self.cases, ["-j", str(self.jobs)])

    def spawn_loop(self) -> Contender:
        def verify(folder: Path) -> None:
            require_passes("the spawn loop", int((folder / "stdout").read_text()), self.cases)

        command = [str(self.bench.compile("spawn_loop")), str(self.cases), str(self.jobs), *self.command]
        return Contender("bare spawn loop", command, self.bench.folder(), verify)

    def ctest(self) -> Contender:
        words = " ".join(f"[[{word}]]" for word in self.command)
        tests = "".join(f"add_test(case-{number} {words})\n" for number in range(self.cases))
        command = [str(self.bench.ctest), "-j", str(self.jobs), "--output-junit", "junit.xml"]
        return writing_junit(self.bench, "CTest", command, {"CTestTestfile.cmake": tests}, self.cases)

    def lit(self) -> Contender:
        files = {f"case-{number}.test": f"RUN: {shlex.join(self.command)}\n" for number in range(self.cases)}
        files["lit.cfg"] = (
            "import lit.formats\n"
            "config.name = 'bench'\n"
            "config.suffixes = ['.test']\n"
            "config.test_format = lit.formats.ShTest()\n"
        )
        command = [
            self.bench.peer("lit", "lit"),
            "-j",
            str(self.jobs),
            "--xunit-xml-output",
            "junit.xml",
            ".",
        ]
        return writing_junit(self.bench, "lit", command, files, self.cases)

    def pytest(self) -> Contender:
        test = (
            "import subprocess, pytest\n"
            f"@pytest.mark.parametrize('number', range({self.cases}))\n"
            "def test_case(number):\n"
            f"    assert subprocess.call({list(self.command)!r}) == 0\n"
        )
        command = [self.bench.peer("pytest", "pytest"), "--junitxml", "junit.xml"]
        return writing_junit(self.bench, "pytest", command, {"test_suite.py": test}, self.cases)

    def robot(self) -> Contender:
        keywords = (
            f"    ${{result}} =    Run Process    {'    '.join(self.command)}\n"
            "    Should Be Equal As Integers    ${result.rc}    0\n"
        )
        return robot_suite(self.bench, "Process", keywords, self.cases)

    def slow_peers(self) -> list[Contender]:
        return [self.lit(), self.pytest(), self.robot()] if self.bench.slow_peers else []
