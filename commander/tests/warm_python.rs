//! Python drivers: a script cannot tell a warm start from a cold one, or from plain `python3 script.py`.

use crate::support::steps::Steps;
use crate::support::{Finished, PYTHON, Workspace};
use commander::record::Verdict;
use itertools::Itertools;
use std::fs;
use std::process::Command;

/// Script lines that print how it was started, which only `/proc` gives away.
const SAY_HOW: &str = "\nprint(open('/proc/self/cmdline').read().split('\\0')[2])\n";

/// These would hide unflushed output, or change what is compared.
const UNSET: [&str; 3] = ["PYTHONUNBUFFERED", "PYTHONPATH", "PYTHONHASHSEED"];

fn with_driver(attributes: &str, script: &str, steps: &str) -> Workspace {
    let interpreter =
        if attributes.contains("interpreter") { "" } else { &format!("interpreter='{}'", *PYTHON) };
    let driver = format!("<driver name='d' python='driver.py' {interpreter} {attributes}/>");
    Workspace::with_schedule(&format!("{driver}<case id='A'>{steps}</case>")).file("driver.py", script)
}

fn run(workspace: &Workspace) -> Steps {
    let mut command = workspace.command(&["run", "schedule.xml", "--out", "out"]);
    UNSET.iter().fold(&mut command, Command::env_remove);
    let finished = Finished::from(command.output().unwrap());
    assert!(matches!(finished.code, Some(0 | 1)), "{finished:?}");
    workspace.steps()
}

/// What each of the case's Python steps printed, with its lines joined by spaces.
fn printed(workspace: &Workspace) -> Vec<String> {
    let steps = run(workspace);
    let ids = steps.results.steps.held().map(|step| &step.info.id);
    let texts = ids.map(|id| steps.is(id, Verdict::Passed, "").stdout(id).trim().replace('\n', " "));
    texts.filter(|text| !text.is_empty()).collect()
}

fn result(steps: &Steps, id: &str) -> String {
    let process = steps.process(id);
    process.signal.clone().or(process.code.map(|code| code.to_string())).unwrap_or("error".into())
}

#[test]
fn awkward_scripts_behave_as_under_plain_python() {
    for entry in include_str!("fixtures/awkward_scripts.txt").split("\n=== ").skip(1) {
        let (header, script) = entry.split_once('\n').unwrap();
        let (name, expected) = header.split_once(' ').unwrap();
        compare_with_plain_python(name, &format!("{script}\n"), expected);
    }
}

/// The script runs warm four times, so that it is also run from the server's compiled copy.
/// Its output is buffered, as a step may ask, since that shows whether it is flushed in Python's own order.
fn compare_with_plain_python(name: &str, script: &str, expected: &str) {
    let python = &*PYTHON;
    let starts = ["cold", "warm", "warm", "warm", "warm"];
    let step = |(index, driver)| {
        format!(
            r#"<step id="s{index}" driver="{driver}" args="'one two' é" stdin="given" env="GIVEN=1 PYTHONUNBUFFERED=" on-failure="continue"/>
               <step run="sh -c 'touch left; mv left left{index}'"/>"#
        )
    };
    let workspace = Workspace::with_schedule(&format!(
        "<driver name='warm' python='script.py' interpreter='{python}'/>
         <driver name='cold' python='script.py' interpreter='{python}' warm='false'/>
         <case id='A'>{}<shell>echo -n $PYTHONPATH >kits</shell></case>",
        starts.iter().enumerate().map(step).collect::<String>()
    ));
    let workspace = workspace
        .file("script.py", script)
        .file("helper.py", "")
        .file("library_first.py", "import sys\nsys.path.insert(0, sys.path[0] + '/library')")
        .file("library/queue.py", "MINE = 1");
    let steps = run(&workspace);

    let mut plain = Command::new(&*PYTHON);
    UNSET
        .iter()
        .fold(&mut plain, Command::env_remove)
        .env("GIVEN", "1")
        .env("PYTHONPATH", workspace.read("kits"));
    workspace.write("input", "given");
    workspace.write("left", "");
    plain.arg(workspace.path("script.py")).args(["one two", "é"]).current_dir(workspace.path(""));
    let plain =
        Finished::from(plain.stdin(fs::File::open(workspace.path("input")).unwrap()).output().unwrap());

    for (index, start) in starts.iter().enumerate() {
        let id = format!("A/s{index}");
        let seen = (
            result(&steps, &id),
            steps.stdout(&id),
            steps.stderr(&id),
            workspace.read(&format!("left{index}")),
        );
        let wanted = (expected.into(), plain.stdout.clone(), plain.stderr.clone(), workspace.read("left"));
        assert_eq!(seen, wanted, "{name}, {start}, step {index}");
    }
}

#[test]
fn an_uncaught_exception_is_an_error_that_nonzero_does_not_accept() {
    for warm in ["warm='true'", "warm='false'"] {
        let steps = "<step driver='d' args='1/0' expect='nonzero' on-failure='continue'/>
            <step driver='d' args=\"'assert False'\" expect='1'/>
            <step driver='d' args=\"'exit(2**70)'\" expect='nonzero' on-failure='continue'/>
            <step run='rm driver.py'/><step driver='d' expect='nonzero'/>";
        run(&with_driver(warm, "import sys\nexec(sys.argv[1])", steps))
            .is("A/1", Verdict::Error, "ZeroDivisionError: division by zero")
            .is("A/2", Verdict::Passed, "")
            .is("A/3", Verdict::Error, "64 bits")
            .is("A/5", Verdict::Error, "driver.py");
    }
}

#[test]
fn an_interpreter_that_never_runs_the_script_is_an_error() {
    for (interpreter, cause) in [("true", "before the script began"), ("no-such-python", "not found")] {
        run(&with_driver(&format!("interpreter='{interpreter}'"), "", "<step driver='d'/>")).is(
            "A/1",
            Verdict::Error,
            cause,
        );
    }
}

#[test]
fn nothing_carries_over_and_seeds_are_fresh() {
    let script = "import json, logging, os, random\nprint(hasattr(json, 'mark'), os.getenv('ONCE'), os.getenv('MARK'))\n\
        json.mark = os.environ['MARK'] = '1'\nprint(random.random(), os.getpid(), file=open('draws', 'a'))\n\
        assert logging.makeLogRecord({}).relativeCreated < 2000";
    let steps = "<step driver='d' env='ONCE=1'/><step run='sleep 2'/><step driver='d'/><step driver='d'/>";
    let workspace = with_driver("", &[script, SAY_HOW].concat(), steps);
    assert_eq!(printed(&workspace), ["False 1 None warm", "False None None warm", "False None None warm"]);
    assert_eq!(workspace.read("draws").split_whitespace().collect::<std::collections::HashSet<_>>().len(), 6);
}

#[test]
fn an_edit_counts_from_the_next_step_even_with_the_same_size_and_time() {
    let steps = "<step driver='d'/>".repeat(5)
        + "<shell>cp -p driver.py old; sed -i s/1/2/ driver.py; touch -r old driver.py; echo N=33 >helper.py</shell>
           <step driver='d'/>";
    let workspace = with_driver("", "import helper\nprint(1, helper.N)", &steps).file("helper.py", "N=3");
    assert_eq!(printed(&workspace)[4..], ["1 3", "2 33"]);
}

#[test]
fn a_steps_own_zone_path_and_temporary_folder_count() {
    let script = "import tempfile, time, which\nprint(time.tzname[0], which.NAME, tempfile.gettempdir()[-1])";
    let steps = "<step driver='d' env='TZ=AAA-1 PYTHONPATH=a TMPDIR=${here}/a'/>
        <step driver='d' env='TZ=AAA-1 PYTHONPATH=a TMPDIR=${here}/b'/>
        <step driver='d' env='TZ=BBB-2 PYTHONPATH=b TMPDIR=${here}/a'/>
        <step driver='d' env='TZ=BBB-2 PYTHONPATH=b TMPDIR=${here}/a' dir='a'/>";
    let workspace = with_driver("", &[script, SAY_HOW].concat(), steps);
    for folder in ["a", "b", "a/b"] {
        workspace.write(&format!("{folder}/which.py"), format!("NAME = '{folder}'"));
    }
    assert_eq!(printed(&workspace), ["AAA a a warm", "AAA a b warm", "BBB b a warm", "BBB a/b a warm"]);
}

#[test]
fn a_module_that_comes_to_shadow_a_preloaded_one_makes_the_step_cold() {
    let script = "import bisect, random\nprint(hasattr(bisect, 'MINE'))";
    let steps = "<step driver='d'/><shell>echo MINE = bisect = 1 >bisect.py</shell><step driver='d'/>";
    assert_eq!(printed(&with_driver("", &[script, SAY_HOW].concat(), steps)), ["False warm", "True cold"]);
}

#[test]
fn a_preloaded_module_is_imported_once_unless_that_would_show() {
    let module = "import os\nSITE = os.getenv('SITE')\nopen('imports', 'a').write('.')\n";
    let script = "import heavy\nprint(heavy.SITE, len(open('imports').read()))";
    let steps = "<step driver='d'/><step driver='d'/><step driver='d' env='SITE=KIR'/>
        <shell>echo 'SITE = 9' >>heavy.py</shell><step driver='d'/>";
    let workspace =
        with_driver("preload='heavy'", &[script, SAY_HOW].concat(), steps).file("heavy.py", module);
    assert_eq!(printed(&workspace), ["None 1 warm", "None 1 warm", "KIR 2 warm", "9 3 cold"]);
}

#[test]
fn a_script_that_mostly_imports_gets_a_hint_until_it_preloads() {
    let hint = r#"give it preload="heavy""#;
    for (attributes, is_hinted) in [("", true), ("warm='false'", true), ("preload='heavy'", false)] {
        let steps = "<step driver='d' env='PYTHONPATH=${here}/site-packages'/>";
        let workspace = with_driver(attributes, "import helper", steps)
            .file("helper.py", "import heavy")
            .file("site-packages/heavy/__init__.py", "import heavy.part")
            .file("site-packages/heavy/part.py", "import time\ntime.sleep(3)");
        let summary = workspace.run(&[]).exits(0);
        let profile = workspace.commander(&["profile", "out"]).exits(0);
        for shown in [summary.stdout, profile.stdout] {
            assert_eq!(shown.split_whitespace().join(" ").contains(hint), is_hinted, "{shown}");
        }
    }
}

#[test]
fn a_virtual_environment_is_used_with_what_is_installed_during_the_run() {
    let script = "import sys\nprint(sys.prefix[-4:], sys.path[-1][-5:])";
    let steps = "<step driver='d'/>
        <shell>for site in venv/lib/*/site-packages; do echo $PWD/extra >$site/extra.pth; done</shell><step driver='d'/>";
    let workspace = with_driver("interpreter='venv/bin/python'", script, steps).file("extra/file", "");
    make_virtual_environment(&workspace);
    assert_eq!(printed(&workspace), ["venv kages", "venv extra"]);
}

fn make_virtual_environment(workspace: &Workspace) {
    let mut make = Command::new(&*PYTHON);
    make.args(["-m", "venv", "--without-pip"]).arg(workspace.path("venv"));
    assert!(make.status().unwrap().success());
}

#[test]
fn a_pth_file_sees_the_steps_variables_and_an_edit_to_it_counts() {
    let steps = r#"<shell>cd venv/lib/*/site-packages; echo "import os, sys; sys.rig = os.getenv('RIG')" >a.pth</shell>
        <step driver='d' env='OTHER=1'/><step driver='d' env='RIG=KIR'/>
        <shell>cd venv/lib/*/site-packages; echo "import sys; sys.rig = 9" >>a.pth</shell><step driver='d'/>"#;
    let script = ["import sys\nprint(sys.rig)", SAY_HOW].concat();
    let workspace = with_driver("interpreter='venv/bin/python'", &script, steps);
    make_virtual_environment(&workspace);
    assert_eq!(printed(&workspace), ["None warm", "KIR cold", "9 cold"]);
}

#[test]
fn sitecustomize_sees_the_steps_variables() {
    let steps = "<step driver='d' env='PYTHONPATH=site'/><step driver='d' env='PYTHONPATH=site RIG=KIR'/>";
    let workspace = with_driver("", &["import sys\nprint(sys.rig)", SAY_HOW].concat(), steps)
        .file("site/sitecustomize.py", "import os, sys\nsys.rig = os.getenv('RIG')");
    assert_eq!(printed(&workspace), ["None warm", "KIR cold"]);
}

#[test]
fn a_preloaded_module_that_copies_the_environment_or_goes_before_the_script_makes_the_step_cold() {
    let script = ["import heavy\nprint(heavy.SEEN)", SAY_HOW].concat();
    for module in [
        "import os\nSEEN = dict(os.environ).get('RIG')",
        "import sys\nsys.path.insert(0, 'KIR')\nSEEN = sys.path[0]",
    ] {
        let workspace = with_driver("preload='heavy'", &script, "<step driver='d' env='RIG=KIR'/>");
        assert_eq!(printed(&workspace.file("heavy.py", module)), ["KIR cold"]);
    }
}

#[test]
fn settings_of_the_interpreter_act_alike_warm_and_cold() {
    let script = "import locale, os, sys\n\
        try:\n    import beside\nexcept ImportError:\n    print('not beside')\n\
        print(sys.flags, sys.warnoptions, sys.stdout.encoding, sys.stdout.errors, sys.stdout.write_through)\n\
        print(os.getenv('LC_CTYPE'), sys.getfilesystemencoding(), locale.setlocale(locale.LC_CTYPE), ascii(sys.argv[1]))\n\
        print(os.getenv('PYTHONHASHSEED') and hash('a'))";
    let settings = [
        "LC_ALL= LC_CTYPE= LANG=C",
        // With RIG, `beside` reads the step's id, so the fork has to replace itself with a new interpreter.
        "LC_ALL= LC_CTYPE= LANG=C RIG=1",
        "LC_ALL=C PYTHONCOERCECLOCALE=0 PYTHONUTF8=0",
        "PYTHONUTF8=1 PYTHONHASHSEED=7 PYTHONOPTIMIZE=2",
        "PYTHONIOENCODING=latin-1:replace PYTHONUNBUFFERED=1",
        "PYTHONDEVMODE=1 PYTHONWARNINGS=error PYTHONWARNDEFAULTENCODING=1",
        "PYTHONSAFEPATH=1",
        "PYTHONINSPECT=1",
        "PYTHON_LAZY_IMPORTS=all",
    ];
    let steps = settings.map(|env| format!("<step driver='d' args='é' env='{env}'/>")).concat();
    let [warm, cold] = ["preload='beside'", "warm='false'"].map(|attributes| {
        printed(
            &with_driver(attributes, script, &steps)
                .file("beside.py", "import os\nos.getenv('RIG') and os.getenv('COMMANDER_STEP')"),
        )
    });
    assert_eq!((warm.len(), warm), (settings.len(), cold));
}

#[test]
fn a_wrappers_options_hold_when_a_fork_has_to_start_cold() {
    let script =
        ["import random, sys\nprint(sys.flags.bytes_warning)", &SAY_HOW.replace("[2]", "[3]")].concat();
    let steps = "<step driver='d'/><shell>echo bisect = 1 >bisect.py</shell><step driver='d'/>";
    let wrapper = format!("#!/bin/sh\nexec {} -b \"$@\"\n", *PYTHON);
    let workspace = with_driver("interpreter='./wrapper'", &script, steps).executable("wrapper", &wrapper);
    assert_eq!(printed(&workspace), ["1 warm", "1 cold"]);
}

#[test]
fn an_inherited_pythonoptimize_does_not_turn_assertions_off() {
    for warm in ["warm='true'", "warm='false'"] {
        let steps = "<step driver='d' expect='1'/><step driver='d' env='PYTHONOPTIMIZE=1'/>";
        with_driver(warm, "assert False", steps).run_after("export PYTHONOPTIMIZE=1").exits(0);
    }
}

#[test]
fn a_dead_warm_interpreter_is_replaced() {
    let script = "import os, sys\nopen('server', 'w').write(str(os.getppid()))\n\
        if sys.argv[1:]: os.kill(os.getppid(), int(sys.argv[1]))\n\
        while sys.argv[1:] == ['9'] and os.getppid() == int(open('server').read()): pass";
    let steps = "<step driver='d'/><shell>kill -9 $(cat server); while [[ -e /proc/$(cat server) ]]; do sleep 0.01; done</shell>
        <step driver='d'/>
        <step driver='d' args='19'/><step driver='d' args='15'/><step driver='d' args='9'/><step driver='d'/>";
    assert_eq!(printed(&with_driver("", &[script, SAY_HOW].concat(), steps)), ["warm"; 6]);
}

#[test]
fn a_signal_to_all_the_processes_of_a_keeper_costs_no_later_warm_step() {
    let signal_all = r#"below() { for child in $(cat /proc/$1/task/*/children); do echo $child; below $child; done; }
        server=$(cat server); until (($(below $server | wc -l) == 2)); do sleep 0.01; done
        trap "$ANSWER" TERM; kill -TERM $PPID $server $(below $server) $$"#;
    let script = ["import os\nopen('server', 'w').write(str(os.getppid()))", SAY_HOW].concat();
    for answer in ["'exit 0'", "-"] {
        let steps = format!(
            r#"<step driver='d'/><shell env="ANSWER={answer}" on-failure='continue'>{signal_all}</shell><step driver='d'/>"#
        );
        let workspace = with_driver("", &script, &steps);
        let steps = run(&workspace);
        assert_eq!(
            steps.is("A/2", Verdict::Error, "").is("A/3", Verdict::Passed, "").stdout("A/3").trim(),
            "warm"
        );
    }
}

#[test]
fn a_warm_steps_tree_is_supervised_and_its_memory_is_its_own() {
    let script = "import os, subprocess, sys, time\n\
        if sys.argv[1] == 'big': sys.exit(len(b'x' * 200_000_000) * 0)\n\
        child = subprocess.Popen(['sleep', '603'], start_new_session=True)\n\
        print(child.pid, os.getpid(), os.getppid(), file=open('pids', 'a'), flush=True)\ntime.sleep(int(sys.argv[1]))";
    let steps =
        "<step driver='d' args='big'/><step driver='d' args='0'/><step driver='d' args='600' timeout='3s'/>";
    let workspace = with_driver("", script, steps);
    let steps = run(&workspace);
    steps.is("A/3", Verdict::Timeout, "");
    assert!(steps.process("A/1").max_rss > 200_000_000 && steps.process("A/2").max_rss < 50_000_000);
    assert_eq!(steps.results.cases[0].attempts[0].leftovers.len(), 1);
    assert_eq!((workspace.read("pids").lines().count(), workspace.still_running("pids")), (2, vec![]));
}

#[test]
fn a_timeout_ends_a_preload_that_hangs() {
    let module = "import os, time\nopen('pids', 'w').write(str(os.getpid()))\ntime.sleep(600)";
    let workspace = with_driver("preload='slow'", "import slow", "<step driver='d' timeout='3s'/>")
        .file("slow.py", module);
    run(&workspace).is("A/1", Verdict::Timeout, "");
    assert_eq!(workspace.still_running("pids"), [""; 0]);
}

#[test]
fn a_wrapper_around_the_interpreter_is_warm_only_if_it_makes_way() {
    for (verb, start) in [("exec", "warm"), ("", "cold")] {
        let script = ["import os, testcommander\nprint(os.environ['PYTHONPATH'])", SAY_HOW].concat();
        let wrapper = format!("#!/bin/sh\nexport PYTHONPATH=/its/own\n{verb} {} \"$@\"\n", *PYTHON);
        let workspace = with_driver("interpreter='./wrapper'", &script, "<step driver='d'/>");
        assert_eq!(printed(&workspace.executable("wrapper", &wrapper)), [format!("/its/own {start}")]);
    }
}

#[test]
fn a_script_that_uses_the_kit_ends_without_taking_the_interpreter_apart() {
    let module = "import os\nclass Witness:\n    def __del__(self, write=os.write): write(1, b'taken apart')\nit = Witness()";
    let script = ["from testcommander import variables\nvariables['a'] = 1", SAY_HOW].concat();
    let workspace =
        with_driver("preload='witness'", &script, "<step driver='d'/>").file("witness.py", module);
    assert_eq!(printed(&workspace), ["warm"]);
}

#[test]
fn preloaded_objects_are_collected_only_if_they_hold_something_of_the_scripts() {
    // The witness is in a cycle, so only a collection destroys it.
    let module = "import os\nclass Witness:\n    def __del__(self, write=os.write): write(1, b'collected')\n\
        it = Witness()\nit.cycle = it";
    let script = "import sys, threading, time, witness\n\
        class Port:\n    def __del__(self): print('closed')\n\
        if sys.argv[1] == 'thread': threading.Thread(target=time.sleep, args=[600], daemon=True).start()\n\
        if sys.argv[1] == 'destructor': port = Port()\n\
        if sys.argv[1] == 'held': witness.it.file = open('left', 'w'); witness.it.file.write('flushed')";
    let steps =
        ["thread", "destructor", "held"].map(|how| format!("<step driver='d' args='{how}'/>")).concat();
    let workspace =
        with_driver("preload='witness'", &[script, SAY_HOW].concat(), &steps).file("witness.py", module);
    assert_eq!(printed(&workspace), ["warm", "warm closed", "warm collected"]);
    assert_eq!(workspace.read("left"), "flushed");
}

#[test]
fn a_preloaded_extension_does_not_make_a_step_take_the_interpreter_apart() {
    // The module that it adds poses as a compiled one. Only a full exit takes away the names in `sys`.
    let module = "import os, sys\nclass Witness:\n    def __del__(self, write=os.write): write(1, b'taken apart')\n\
        sys.witness = Witness()\nfast = sys.modules['fast'] = type(os)('fast')\nfast.__file__ = 'site-packages/fast.so'";
    let workspace =
        with_driver("preload='witness'", SAY_HOW, "<step driver='d'/>").file("witness.py", module);
    assert_eq!(printed(&workspace), ["warm"]);
}

#[test]
#[ignore = "needs a C compiler"]
fn c_code_gets_its_exit_handlers_run_and_its_buffers_flushed() {
    // A true extension module would need Python's headers, so `wrapper` poses as one.
    let library = r#"#include <stdio.h>
        int Py_AtExit(void (*)(void)) __attribute__((weak));
        static void finalized(void) { puts("finalized"); }
        void ask_for_notice(void) { Py_AtExit(finalized); }
        __attribute__((destructor)) static void unloaded(void) { puts("unloaded"); }"#;
    let script = "import os, sys\nif sys.argv[1:]:\n    import ctypes, wrapper\n\
        \x20   wrapper.__file__ = os.path.abspath('rig.so')\n    ctypes.PyDLL('./rig.so').ask_for_notice()";
    let steps = "<step run='cc -shared -fPIC rig.c -o rig.so'/>
        <step driver='d' env='LD_PRELOAD=${here}/rig.so'/><step driver='d' args='as-extension'/>";
    let workspace = with_driver("", &[script, SAY_HOW].concat(), steps).file("rig.c", library);
    assert_eq!(printed(&workspace.file("wrapper.py", "")), ["warm unloaded", "warm finalized unloaded"]);
}

#[test]
fn a_preloaded_module_sees_the_steps_own_arguments_input_folder_and_files() {
    let steps = "<step driver='d' args='A' stdin='A' dir='A'/><step driver='d' args='B' stdin='B' dir='B'/>
        <shell>echo -n C >B/unit</shell><step driver='d' args='C' stdin='C' dir='B'/>";
    for (module, expected) in [
        ("import sys\nUNIT = sys.argv[1]", ["A", "B", "C"]),
        ("from sys import argv\nUNIT = argv[-1]", ["A", "B", "C"]),
        ("import sys\nUNIT = sys.stdin.read()", ["A", "B", "C"]),
        ("UNIT = open('unit').read()", ["A", "B", "C"]),
        ("import __main__\nUNIT = __main__.__file__[-9:]", ["driver.py"; 3]),
    ] {
        let workspace = with_driver("preload='options'", "import options\nprint(options.UNIT)", steps);
        let workspace = workspace.file("options.py", module).file("A/unit", "A").file("B/unit", "B");
        assert_eq!(printed(&workspace), expected, "{module}");
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn a_preloaded_c_library_sees_the_steps_environment() {
    let script = ["import rig\nprint(rig.SEEN)", SAY_HOW].concat();
    let module =
        "import ctypes\nSEEN = ctypes.c_char_p.in_dll(ctypes.CDLL('./librig.so'), 'seen').value.decode()";
    let steps = "<step run='cc -shared -fPIC rig.c -o librig.so'/>
        <step driver='d' env='RIG=KIR'/><step driver='d' env='RIG=NNO'/>";
    for (name, expected) in [("RIG", ["KIR warm", "NNO warm"]), ("COMMANDER_STEP", ["A/2 cold", "A/3 cold"])]
    {
        let library = format!(
            r#"#include <stdlib.h>
            const char *seen;
            __attribute__((constructor)) static void load(void) {{ seen = getenv("{name}") ?: "none"; }}"#
        );
        let workspace = with_driver("preload='rig'", &script, steps).file("rig.c", library);
        assert_eq!(printed(&workspace.file("rig.py", module)), expected);
    }
}

#[test]
fn a_failure_in_a_module_counts_whether_or_not_it_is_imported_ahead() {
    let never_awaited = "async def check(): pass\nkept = check()";
    let in_thread = "import threading\nthreading.excepthook = id\n\
        thread = threading.Thread(target=lambda: 1 / 0)\nthread.start()\nthread.join()";
    for (module, message) in [(never_awaited, "never awaited"), (in_thread, "ZeroDivisionError")] {
        for attributes in ["", "preload='checks'"] {
            let workspace = with_driver(attributes, "import checks", "<step driver='d'/>");
            run(&workspace.file("checks.py", module)).is("A/1", Verdict::Error, message);
        }
    }
}
