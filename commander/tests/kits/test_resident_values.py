"""How the words of a call become arguments, and how what it returns becomes JSON."""

import json
import random
import sys

import pytest

TYPES = """
import array, collections, dataclasses, datetime, decimal, enum, os, pathlib, typing
from typing import *
class Mode(enum.Enum):
    CV = "volts"
    CC = 2
@dataclasses.dataclass
class Point:
    x: float
    mode: Mode = Mode.CV
"""
WRONG = None
# A parameter, and for each word the `repr` of what arrives.
CONVERSIONS = {
    "": {"5": "'5'"},
    ": str = 1": {"5": "'5'"},
    ": int": {"007": "7", "0x1F": "31", "-2.0": "-2", "2.5": WRONG, "": WRONG, "1e99": WRONG, "nan": WRONG},
    ": float": {"28": "28.0", "1e-3": "0.001", "0x10": "16.0", "28V": WRONG},
    ": bool": {"False": "False", "on": "True", "0": "False", "maybe": WRONG, "": WRONG},
    "=5": {"6": "6", "0.5": "0.5", "x": WRONG},
    "=False": {"no": "False", "2": WRONG},
    "=None": {"5": "'5'"},
    "=Mode.CV": {"CC": "<Mode.CC: 2>"},
    "=(1, 2)": {"[3]": "(3,)"},
    ": Mode": {"cc": "<Mode.CC: 2>", "2": "<Mode.CC: 2>", "volts": "<Mode.CV: 'volts'>", "CP": WRONG},
    ": pathlib.Path": {"a/b": "PosixPath('a/b')", "": WRONG},
    ": os.PathLike": {"a": "PosixPath('a')"},
    ": bytes": {"é\\x00": "b'\\xc3\\xa9\\x00'"},
    ": decimal.Decimal": {"0.10": "Decimal('0.10')", "x": WRONG},
    ": datetime.date": {"2024-02-29": "datetime.date(2024, 2, 29)", "2023-02-29": WRONG},
    ": list": {'[1, "a"]': "[1, 'a']", "1,2": WRONG, "{}": WRONG},
    ": dict": {'{"a": null}': "{'a': None}", "[]": WRONG},
    ": List": {"[1]": "[1]"},
    ": List[float]": {"[1, 2.5]": "[1.0, 2.5]", '[1, "a"]': WRONG, "[true]": WRONG},
    ": Sequence[Optional[str]]": {'["a", null]': "['a', None]"},
    ": Tuple[int, Mode]": {'[1, "CC"]': "(1, <Mode.CC: 2>)", "[1]": WRONG},
    ": Tuple[int, ...]": {"[1, 2, 3]": "(1, 2, 3)"},
    ": Dict[int, Any]": {'{"1": [2]}': "{1: [2]}", '{"a": 1}': WRONG},
    ": Optional[float]": {"None": "None", "1": "1.0", "x": WRONG},
    ": Optional[str]": {"None": "'None'"},
    ": Union[str, int]": {"1": "1", "x": "'x'"},
    ": Literal['AC', 'DC', 5]": {"DC": "'DC'", "5": "5", "RF": WRONG},
    ": NewType('Volts', float)": {"1": "1.0"},
    ": Point": {'{"x": 1}': "Point(x=1.0, mode=<Mode.CV: 'volts'>)", '{"y": 1}': WRONG},
    ": Any": {"1": "'1'"},
    ": 'list[int | None] | None'": {"[1, null]": "[1, None]", "none": "None", "[0.5]": WRONG},
    ": 'dict[str, list[Mode]]'": {'{"a": ["CC"]}': "{'a': [<Mode.CC: 2>]}"},
    ": 'Path'": {"a": "PosixPath('a')"},
    ": 'the level, in volts' = 1.5": {"2": "2.0"},
    ": 'Undefined'": {"2": "'2'"},
}


@pytest.mark.parametrize("opening", ["", "from __future__ import annotations\n"])
def test_arguments_are_converted_or_refused(python, opening):
    functions = [f"def f{n}(x{parameter}): return repr(x)\n" for n, parameter in enumerate(CONVERSIONS)]
    driver = python(opening + TYPES + "".join(functions))
    for number, (parameter, words) in enumerate(CONVERSIONS.items()):
        for word, wanted in words.items():
            for answer in driver(f"f{number}", word), driver(f"f{number}", named={"x": word}):
                assert answer.get("value") == wanted, (parameter, word, answer)
                assert wanted or answer["error"].startswith(f"the argument x of f{number} must be")


def test_words_are_bound_as_python_binds_them(python):
    driver = python("""
        def ramp(to: float, /, *steps: int, slow=False, **limits: float):
            return repr([to, steps, slow, limits])
        def volts(channel: int, *, limit=0.5): print("called")
    """)
    wanted = "[1.0, (2, 3), True, {'amps': 4.0}]"
    assert driver.value("ramp", "1", "2", "3", named={"amps": "4", "slow": "yes"}) == wanted
    for args, named in ([], {}), (["1", "2"], {}), (["1"], {"limt": "1"}), (["1"], {"channel": "1"}):
        assert driver.error("volts", *args, named=named).startswith(
            "wrong arguments for volts(channel, *, limit=0.5): "
        )
        assert driver.log == ""


def test_values_come_back_as_json(python):
    driver = python(TYPES + "def give(code): return eval(code)")
    for code, wanted in {
        "False": False,
        "2**70": 2**70,
        "'é\\n'": "é\n",
        "[float('nan'), -float('inf')]": ["nan", "-inf"],
        "float('nan')": "nan",
        "{1: (2,), Mode.CC: {10, 9}}": {"1": [2], "CC": [9, 10]},
        "Point(1.5)": {"x": 1.5, "mode": "CV"},
        "collections.namedtuple('P', 'a b')(1, 2)": {"a": 1, "b": 2},
        "b'OK\\xff'": "OK\\xff",
        "array.array('h', [1])": [1],
        "decimal.Decimal('28.10')": "28.10",
        "pathlib.Path('a')": "a",
        "datetime.timedelta(seconds=1.5)": 1.5,
        "(n for n in range(2))": [0, 1],
    }.items():
        assert json.dumps(driver.value("give", code)) == json.dumps(wanted), code
    assert "RecursionError" in driver.error("give", "(lambda l: l.append(l) or l)([])")


def test_numpy_values_come_back_as_json(python):
    driver = python("def give(code): import numpy; return eval(code)", interpreter=[sys.executable])
    for code, wanted in {
        "numpy.float64(1) > 2": False,
        "numpy.float64(0.1)": 0.1,
        "numpy.float32(0.1)": 0.1,
        "numpy.int16(3)": 3,
        "numpy.array([[0.1, numpy.nan]], 'f4')": [[0.1, "nan"]],
    }.items():
        assert json.dumps(driver.value("give", code)) == json.dumps(wanted), code


def test_any_bytes_survive_being_returned_and_passed_back(python):
    driver = python("def give(text): return bytes.fromhex(text)\ndef take(data: bytes): return data.hex()")
    chance = random.Random(1)
    for _ in range(300):
        data = bytes(chance.choices(b"\\\\xx5c0\0\xc3\xa9\xff", k=chance.randrange(9))).hex()
        assert driver.value("take", driver.value("give", data)) == data
