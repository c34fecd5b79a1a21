"""The shell kit's `serve`."""

import os
import random
import signal

import pytest

BOARD = """
    source "$COMMANDER_SHELL_KIT"
    echo_all() { printf '<%s>' "$@"; }
    count() { total=$((${total-0} + ${by-1})); echo "$total"; echo counted >&2; }
    where() { bash -c 'echo $COMMANDER_CASE $COMMANDER_STEP $COMMANDER_CASE_DIR $COMMANDER_VARS'; cat; }
    _probe() { (exit "$1"); echo "ran on"; }
    nested() { _probe "$1"; echo "ran on"; }
    guarded() { if ! false; then false || echo fine; fi; }
    misspelt() { ehco; echo 'ran on'; }
    trial() { ehco 2>/dev/null || printf "$1"; }
    _sleep() { touch begun; while :; do sleep 0.05 || :; done; }
    hang() { _sleep || :; while :; do sleep 0.05 || :; done; }
    tap() { { read -r _ <fifo; echo tapped; touch tapped; } & echo started; }
    release() { echo >fifo; wait; echo released; }
    quit() { printf 'last words'; exit 3; }
    close() { echo "closing with $COMMANDER_VARS"; }
    serve
"""


@pytest.fixture
def board(start):
    return start(["bash", "board.sh"], {"board.sh": "    set -euo pipefail" + BOARD}, COMMANDER_VARS="own")


def test_functions_keep_their_state_and_print_their_value(board):
    assert board("count") == {"result": 0, "value": "1"}
    assert sorted(board.log.split()) == ["1", "counted"]
    assert board.value("count", named={"by": "5"}) == "6"
    assert board.value("count") == "7"
    assert board.value("where", case="A", step="A/1", dir="/a", vars="case") == "A A/1 /a case"
    board.close()
    assert (board.log, board.process.returncode) == ("closing with own\n", 0)


def test_the_kits_measure_and_attach_are_no_calls_but_a_scripts_own_are(start):
    script = 'source "$COMMANDER_SHELL_KIT"; attach() { echo attached; }; serve'
    probe = start(["bash", "probe.sh"], {"probe.sh": script})
    assert probe.error("measure", "volts", "1") == "probe.sh has no function measure"
    assert probe.value("attach") == "attached"


def test_a_secret_value_is_not_logged(board):
    assert board.value("echo_all", "key", secret=True) == "<key>" and board.log == ""
    assert board.value("echo_all", "secret") == board.log == "<secret>"


def test_an_unfinished_line_is_logged_when_the_script_ends(board):
    assert board("quit") is None and board.log == "last words"


def test_any_text_arrives_and_returns_exactly(board):
    chance = random.Random(1)
    pieces = [*'\\\\""\'{}[]:, \n\t\r\1\2\x1e\x7f%&*$é✓nuc', "\\u0000", "$(false)", '"id":']
    for _ in range(200):
        words = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(chance.randint(1, 3))]
        assert board.value("echo_all", *words) == "".join(f"<{word}>" for word in words)
    assert "NUL" in board.error("echo_all", "\0")


def test_set_e_ends_the_call_and_not_the_driver(board):
    assert board("nested", "3") == {"result": 3}
    assert board("nested", "0") == {"result": 0, "value": "ran on\nran on"}
    assert board("guarded") == {"result": 0, "value": "fine"}


def test_without_set_e_a_function_runs_on(start):
    board = start(["bash", "board.sh"], {"board.sh": BOARD})
    assert board.error("misspelt") == "ehco: command not found"
    assert board.value("nested", "3") == "ran on\nran on"


def test_false_is_a_truth_value_and_any_bytes_are_text(board):
    assert board.value("trial", "false") is False
    assert board.value("trial", "a\\xffb\\xed\\xa0\\x80") == "a\\xffb\\xed\\xa0\\x80"
    assert board.value("trial", "é✓😀") == "é✓😀"


def test_what_is_misspelt_is_an_error(board):
    for name in "cuont", "_probe", "ls", "serve", "var_set", "-f":
        assert board.error(name) == f"board.sh has no function {name}"
    assert board.error("count", named={"bye": "5"}) == "count does not use an argument named bye"
    assert "not found" in board.error("misspelt")


def test_an_interrupted_call_is_an_error_and_the_next_is_unharmed(board):
    for total in "1", "2":
        board.send("hang")
        board.wait_for("begun")
        os.killpg(board.process.pid, signal.SIGINT)
        assert board.answer() == {"error": "the call was interrupted"}
        os.killpg(board.process.pid, signal.SIGINT)
        assert board.value("count") == total
        (board.folder / "begun").unlink()


def test_a_background_job_adds_nothing_to_later_values(board):
    os.mkfifo(board.folder / "fifo")
    assert board.value("tap") == "started"
    assert board.value("release") == "released"
    board.close()
    assert "tapped" in board.log_file.read_text()
