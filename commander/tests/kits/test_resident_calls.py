"""A resident Python driver's life: opening, results, logs, interruption and closing."""

import os
import signal

import pytest

SUPPLY = """
    import sys

    class Supply:
        def __init__(self, address, baud=9600):
            print("opening", address, baud + 1)
            self.level = 0.0

        def set_volts(self, volts: float):
            self.level = volts

        def volts(self):
            return self.level

        @property
        def current(self):
            print("the property was read")

        def _reset(self): ...

        def close(self):
            print("closing")

    if __name__ == "__main__":
        sys.exit(9)
"""


def test_an_instance_keeps_its_state_from_opening_to_closing(runner):
    psu = runner("resident", "psu.py", "Supply", files={"psu.py": SUPPLY})
    assert (psu(None, "COM1", named={"baud": "300"}), psu.log) == ({"result": 0}, "opening COM1 301\n")
    assert psu("set_volts", "28") == {"result": 0}
    assert psu("volts") == {"result": 0, "value": 28.0}
    assert psu.cpu >= 0
    assert psu.error("volt") == "Supply has no function volt; did you mean volts?"
    assert "private" in psu.error("_reset")
    assert (psu.error("current"), psu.log) == ("Supply has no function current", "")
    assert psu.error("level") == "Supply has no function level"
    assert (psu.close(), psu.log, psu.process.returncode) == ("begun", "closing\n", 0)


@pytest.mark.parametrize(
    ("source", "words", "args", "error"),
    [
        (SUPPLY, ["Suply"], [], "psu.py has no class Suply; did you mean Supply?"),
        (SUPPLY, ["Supply"], [], "wrong arguments for Supply(address, baud=9600): missing"),
        (SUPPLY, ["Supply"], ["a", "fast"], 'the argument baud of Supply must be a number, but is "fast"'),
        (SUPPLY, [], ["a"], "psu.py has no constructor"),
        ("def broken(:", [], [], "SyntaxError"),
        ("import absent", [], [], "No module named 'absent'"),
        ("assert False, 'no supply'", [], [], "no supply"),
        ("raise SystemExit(3)", [], [], "sys.exit(3)"),
        ("raise SystemExit", [], [], "sys.exit()"),
    ],
)
def test_whatever_spoils_the_opening_is_an_error(runner, source, words, args, error):
    psu = runner("resident", "psu.py", *words, files={"psu.py": source})
    assert error in psu.error(None, *args)
    assert (psu.close(), psu.log) == ("begun", "")


def test_a_missing_file_is_an_error(runner):
    assert "cannot read the driver psu.py" in runner("resident", "psu.py", files={}).error()


def test_results_are_those_of_a_script_and_the_driver_lives_on(python):
    driver = python("def run(code): exec(code)")
    for code, answer in [
        ("assert 0, 'wrong CRC'", {"result": 1, "assertion": True, "message": "wrong CRC"}),
        ("assert 0", {"result": 1, "assertion": True}),
        ("raise SystemExit", {"result": 0}),
        ("raise SystemExit(256)", {"result": 256}),
        ("raise SystemExit(-1)", {"result": -1}),
        ("raise SystemExit('why')", {"result": 1, "message": "why"}),
        ("raise SystemExit(2**64)", {"error": f"the call's result does not fit in 64 bits: {2**64}"}),
        ("input()", {"error": "EOFError: EOF when reading a line"}),
        ("raise OSError('\\udcff')", {"error": "OSError: ?"}),
    ]:
        assert driver("run", code) == answer
    assert "psu.py" in driver.log and "testcommander_runner" not in driver.log
    assert driver.close() == "begun"


def test_all_that_a_call_prints_or_logs_is_in_the_log_before_its_answer(python):
    driver = python("""
        import logging, os
        def talk():
            os.write(1, b'{"id": 2, "result": 5}\\n')
            os.system("echo child; cat")
            logging.getLogger("psu").info("logged")
            print("no line end", end="")
    """)
    assert driver("talk") == {"result": 0}
    assert driver.log == '{"id": 2, "result": 5}\nchild\nlogged\nno line end'


def test_a_call_and_its_children_see_their_case_and_step(python):
    driver = python("""
        import os, subprocess
        def see():
            child = subprocess.check_output("echo $COMMANDER_STEP $COMMANDER_CASE_DIR", shell=True)
            return [os.environ["COMMANDER_CASE"], os.environ["COMMANDER_STEP"], child]
    """)
    for case, step in ("A", "A/1"), ("A", "A/2"), ("B", "B/1"):
        assert driver.value("see", case=case, step=step, dir=f"/{case}") == [case, step, f"{step} /{case}\n"]


def test_only_the_call_itself_uses_the_variables_of_its_case(python):
    driver = python(
        """
        import asyncio, threading
        from testcommander import variables
        seen = [variables._url()]
        def look():
            seen.append(variables._url())
        def in_thread():
            thread = threading.Thread(target=look)
            thread.start()
            thread.join()
        async def start_task():
            global go, task
            async def tap():
                look()
                await go.wait()
                look()
            go, task = asyncio.Event(), asyncio.ensure_future(tap())
            await asyncio.sleep(0)
        async def end_task():
            go.set()
            await task
            return seen
        """,
        COMMANDER_VARS="own",
    )
    for call in "look", "in_thread", "start_task":
        driver.value(call, vars="case")
    assert driver.value("end_task", vars="case") == ["own", "case", "own", "case", "own"]


def test_a_fork_neither_answers_nor_hides_the_death_of_the_driver(python):
    driver = python("""
        import os, time
        def fork():
            if os.fork():
                return os.wait()[1]
        def die():
            if os.fork():
                os._exit(0)
            time.sleep(600)
    """)
    assert [driver.value("fork"), driver.value("fork")] == [0, 0]
    assert driver("die") is None


@pytest.mark.parametrize("call", ["blocked", "waiting", "blocking_the_loop"])
def test_an_interrupted_call_is_an_error_and_the_next_is_unharmed(python, call):
    driver = python("""
        import asyncio, time
        def blocked():
            try:
                open("begun", "w").close()
                time.sleep(600)
            finally:
                print("tidied")
        async def waiting():
            try:
                open("begun", "w").close()
                await asyncio.sleep(600)
            finally:
                print("tidied")
        async def blocking_the_loop():
            blocked()
        async def ping():
            return "pong"
    """)
    driver.send(call)
    driver.wait_for("begun")
    os.kill(driver.process.pid, signal.SIGINT)
    assert "error" in driver.answer()
    assert "tidied" in driver.log and "testcommander_runner" not in driver.log
    os.kill(driver.process.pid, signal.SIGINT)
    assert driver.value("ping") == "pong"
    assert driver.close() == "begun"


def test_tasks_run_between_calls_on_the_loop_of_the_constructor(python):
    driver = python(
        """
        import asyncio
        class Link:
            def __init__(self):
                self.queue = asyncio.Queue()
            async def __aenter__(self):
                self.task = asyncio.ensure_future(self.tap())
            async def tap(self):
                await asyncio.sleep(0.02)
                open("tapped", "w").close()
                self.queue.put_nowait(7)
                await asyncio.sleep(600)
            async def read(self):
                return await self.queue.get()
            def own_loop(self):
                return asyncio.run(asyncio.sleep(0, 8))
            async def frames(self):
                yield 1
                yield 2
            async def leave(self):
                raise SystemExit(4)
            async def __aexit__(self, *details):
                print("left", details)
        """,
        "Link",
    )
    driver.wait_for("tapped")
    assert driver("leave") == {"result": 4}
    assert [driver.value(call) for call in ("own_loop", "read", "frames")] == [8, 7, [1, 2]]
    assert (driver.close(), driver.log) == ("begun", "left (None, None, None)\n")


def test_a_context_manager_is_entered_and_left_once(python):
    driver = python(
        """
        class Port:
            def __enter__(self): print("entered")
            def __exit__(self, *details): self.close()
            def close(self): print("closed")
        """,
        "Port",
    )
    assert (driver.log, driver.close(), driver.log) == ("entered\n", "begun", "closed\n")


def test_a_failure_to_close_is_in_the_note(python):
    assert python("def close(): raise OSError('stuck')").close() == "error OSError: stuck"


BACKGROUND = """
    import asyncio, concurrent.futures, threading
    go, pool = threading.Event(), concurrent.futures.ThreadPoolExecutor(1)
    def fail():
        assert False, "no carrier"
    async def fail_soon():
        fail()
    def thread():
        thread = threading.Thread(target=fail)
        thread.start()
        thread.join()
    async def task():
        asyncio.ensure_future(fail_soon())
        await asyncio.sleep(0.001)
    def future():
        pool.submit(fail)
        pool.submit(int).result()
    def coroutine():
        fail_soon()
    def generator():
        yield fail()
    def keep_future():
        global kept
        kept = pool.submit(fail)
        pool.submit(int).result()
    def ask():
        kept.exception()
    def start_tap():
        global tap
        tap = threading.Thread(target=lambda: go.wait() and fail())
        tap.start()
    def end_tap():
        go.set()
        tap.join()
    def fail_between():
        def watch(first):
            first.join()
            open("failed", "w").close()
        def wait_and_fail():
            open("fifo").read()
            fail()
        first = threading.Thread(target=wait_and_fail)
        first.start()
        threading.Thread(target=watch, args=[first]).start()
    def ping():
        print("pong")
"""


@pytest.mark.parametrize("call", ["thread", "task", "future", "generator"])
def test_a_failure_in_the_background_of_a_call_is_its_result(python, call):
    driver = python(BACKGROUND)
    answer = driver(call)
    assert answer["result"] == 1 and answer["message"].endswith("no carrier")
    assert (driver("ping"), driver.close()) == ({"result": 0}, "begun")


def test_a_coroutine_that_is_never_awaited_is_an_error(python):
    assert "fail_soon was never awaited" in python(BACKGROUND).error("coroutine")


def test_a_future_may_be_asked_by_a_later_call_but_must_be_by_the_end(python):
    driver = python(BACKGROUND)
    assert [driver.value("keep_future"), driver.value("ask"), driver.close()] == [None, None, "begun"]
    driver = python(BACKGROUND)
    driver.value("keep_future")
    assert driver.close().startswith("assertion in a future")


def test_a_thread_of_an_earlier_call_gives_no_result_that_could_be_expected(python):
    driver = python(BACKGROUND)
    driver.value("start_tap")
    assert driver.error("end_tap") == "in a thread: no carrier"


LATE_WORK = """
    import asyncio, concurrent.futures, sys, threading
    go, pool = threading.Event(), concurrent.futures.ThreadPoolExecutor(1)
    def fail():
        assert False, "no carrier"
    async def soon(action):
        action()
    def in_thread():
        thread = threading.Thread(target=fail)
        thread.start()
        thread.join()
    def in_task():
        asyncio.ensure_future(soon(fail))
    async def start(kind):
        global gate, tap
        gate = asyncio.get_running_loop().create_future()
        async def later(action):
            await gate
            action()
        tap = threading.Thread(target=lambda: go.wait() and kind == "thread of a thread" and in_thread())
        tap.start()
        if kind == "future":
            pool.submit(lambda: go.wait() and fail())
        elif kind == "callback":
            gate.add_done_callback(lambda _: fail())
        elif kind != "thread of a thread":
            actions = {"task": fail, "task of a task": in_task, "thread of a task": in_thread}
            asyncio.ensure_future(later(actions.get(kind) or (lambda: sys.exit(int(kind)))))
    async def release():
        gate.set_result(None)
        go.set()
        tap.join()
        pool.submit(int).result()
        for _ in range(5):
            await asyncio.sleep(0)
        return "finished"
    async def both(kind):
        await start(kind)
        await release()
"""
KINDS_OF_WORK = [
    "task",
    "callback",
    "future",
    "task of a task",
    "thread of a task",
    "thread of a thread",
    "1",
]


@pytest.mark.parametrize("kind", KINDS_OF_WORK)
def test_background_work_gives_a_result_only_to_the_call_that_started_it(python, kind):
    driver = python(LATE_WORK)
    driver.value("start", kind)
    assert driver.error("release").endswith("exit 1" if kind == "1" else "no carrier")
    driver = python(LATE_WORK)
    assert driver("both", kind)["result"] == 1


def test_an_exit_in_the_task_of_an_earlier_call_does_not_cut_a_call_short(python):
    driver = python(LATE_WORK)
    driver.value("start", "0")
    assert driver.value("release") == "finished"


@pytest.mark.parametrize("is_last", [False, True])
def test_a_failure_between_calls_is_not_lost(python, is_last):
    driver = python(BACKGROUND)
    os.mkfifo(driver.folder / "fifo")
    driver.value("fail_between")
    (driver.folder / "fifo").write_text("")
    driver.wait_for("failed")
    if is_last:
        assert driver.close() == "assertion in a thread: no carrier"
    else:
        assert driver.error("ping") == "before this call, in a thread: no carrier"
        assert driver.log.endswith("pong\n")


def test_functions_may_come_from_anywhere(python):
    driver = python(
        """
        import functools, math
        def with_port(function):
            @functools.wraps(function)
            def wrapper(self, *args):
                return function(self, "port", *args)
            return wrapper
        class Board:
            floor = math.floor
            @with_port
            def send(self, port, text): return [port, text]
            @staticmethod
            def double(number: int): return 2 * number
            def __getattr__(self, name):
                if name.startswith("read_"):
                    return lambda channel=0: [name, channel]
                raise AttributeError(name)
        """,
        "Board",
    )
    assert driver.value("send", "hi") == ["port", "hi"]
    assert driver.value("double", "4") == 8
    assert driver.value("read_adc", "3") == ["read_adc", 3]
    assert "TypeError" in driver.error("floor", "1.5")
    assert driver.close() == "begun"


def test_the_note_lists_the_files_of_the_driver(runner):
    driver = runner("resident", "json.py", files={"json.py": "import frames", "frames.py": ""})
    assert (driver(), driver.close()) == ({"result": 0}, "begun")
    assert "/json.py" in driver.note_file.read_text() and "/frames.py" in driver.note_file.read_text()
