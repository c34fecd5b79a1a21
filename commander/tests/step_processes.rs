//! What a step's process is given, what becomes of its output, and why it may fail to start.

use crate::support::Workspace;
use commander::record::{Stream, Verdict};

fn case(steps: &str) -> Workspace {
    Workspace::with_schedule(&format!("<case id='A'>{steps}</case>"))
}

#[test]
fn a_step_inherits_no_ignored_signal_and_no_stray_descriptor() {
    let workspace =
        case(r#"<step run="grep -E '^Sig(Ign|Blk)' /proc/self/status"/><shell>ls /proc/self/fd</shell>"#);
    workspace.run_after("trap '' HUP INT PIPE; exec 7</dev/null").exits(0);
    let steps = workspace.steps();
    assert_eq!(steps.stdout("A/1"), "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    assert_eq!(steps.stdout("A/2"), "0\n1\n2\n3\n", "3 is the folder that ls reads");
}

#[test]
fn the_last_line_before_exit_is_never_lost() {
    let cases: String =
        (0..300).map(|n| format!("<case id='C{n}'><step run='printf last-{n}'/></case>")).collect();
    let workspace = Workspace::with_schedule(&cases);
    workspace.run(&["-j", "4"]).exits(0);
    let steps = workspace.steps();
    (0..300).for_each(|n| assert_eq!(steps.stdout(&format!("C{n}/1")), format!("last-{n}")));
}

#[test]
fn a_step_ends_with_its_own_process_though_a_child_floods_its_output() {
    let workspace = case("<shell>(while sleep 0.001; do seq 20000; done) &amp; echo own >&amp;2</shell>");
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.steps().stderr("A/1"), "own\n");
}

#[test]
fn reopening_a_stream_does_not_cut_its_log_and_silence_makes_no_log() {
    let workspace = case("<shell>echo one >/dev/stderr; echo two >/dev/stderr</shell>");
    workspace.run(&[]).exits(0);
    let steps = workspace.steps();
    assert_eq!(steps.stderr("A/1"), "one\ntwo\n");
    assert!(!steps.log("A/1", Stream::Stdout).exists());
}

#[test]
fn a_flood_is_kept_whole_in_little_memory_and_reported_by_its_end() {
    let workspace = case(
        "<shell>echo FIRST | tr A-Z a-z; seq 12000000; echo LAST | tr A-Z a-z; grep VmHWM /proc/$PPID/status >peak; exit 1</shell>",
    );
    workspace.run(&[]).exits(1);
    let log = workspace.steps().log("A/1", Stream::Stdout);
    let compare = r#"{ echo first; seq 12000000; echo last; } | cmp - "$0""#;
    assert!(std::process::Command::new("sh").args(["-c", compare]).arg(log).status().unwrap().success());
    assert!(workspace.read("peak").split_whitespace().nth(1).unwrap().parse::<u32>().unwrap() < 40_000);
    let report = workspace.read("out/report.xml");
    assert!(report.contains("12000000\nlast") && !report.contains("first\n1\n"));
}

#[test]
fn a_log_that_cannot_be_written_makes_the_step_an_error_and_teardown_runs() {
    let workspace =
        case("<step run='head -c 9000000 /dev/zero'/><teardown><step run='echo safe'/></teardown>");
    workspace.run_after("ulimit -f 2000").exits(1);
    assert_eq!(workspace.steps().is("A/1", Verdict::Error, "cannot write").stdout("A/teardown/1"), "safe\n");
}

#[test]
fn a_secret_is_masked_however_its_bytes_arrive() {
    let workspace = Workspace::with_schedule(
        r#"<variable name="key" value="open-sesame" secret="true"/>
           <case id="A"><shell>printf open-; sleep 0.1; printf 'sesame open-'</shell></case>"#,
    );
    workspace.run(&[]).exits(0);
    assert_eq!(workspace.steps().stdout("A/1"), "*** open-");
}

#[test]
fn large_input_never_deadlocks_and_memory_is_each_steps_own() {
    let workspace = case(
        r#"<shell capture="text">head -c 12000000 /dev/zero | tr '\0' x</shell>
           <step run="cat" stdin="${text}"/><step run="true" stdin="${text}"/>
           <step run="dd if=/dev/zero of=/dev/null bs=100M count=1"/><step run="true"/>"#,
    );
    workspace.run(&[]).exits(0);
    let steps = workspace.steps();
    assert_eq!(steps.process("A/2").stdout_bytes, 12_000_000);
    let peaks = ["A/1", "A/3", "A/4", "A/5"].map(|id| steps.process(id).max_rss >> 20);
    let [first, with_input, large, after] = peaks;
    assert!(with_input < first + 8 && large >= 100 && after < first + 8, "{peaks:?} MiB");
}

#[test]
fn a_shell_script_may_be_huge_keeps_its_input_and_its_line_numbers() {
    let padding = format!("# {}\n", "x".repeat(1000)).repeat(3000);
    let workspace = case(&format!("<shell stdin='given'>cat\n{padding}no-such-command</shell>"));
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    assert_eq!(steps.is("A/1", Verdict::Error, "127").stdout("A/1"), "given");
    assert!(steps.stderr("A/1").contains("line 3002: no-such-command"), "{}", steps.stderr("A/1"));
}

#[test]
fn a_shell_script_that_bash_cannot_parse_is_an_error_whatever_is_expected() {
    let broken =
        ["fi", "if true; then", "echo 'open", "[[ a b ]]", "echo @(a|b)", "shopt -s extglob\nx=(a (b))"];
    let sound = ["exit 2", "ls /no/such/file", "shopt -s extglob\nls @(a|b)", "grep &lt;&lt;END\nEND"];
    let step = |script| format!("<shell expect='2' on-failure='continue'>true\n{script}</shell>");
    let workspace = case(&broken.iter().chain(&sound).map(step).collect::<String>());
    workspace.run_after("trap '' CHLD").exits(1);
    let steps = workspace.steps();
    steps.is("A/1", Verdict::Error, "bash cannot parse line 2: syntax error near unexpected token `fi'");
    for number in 1..=broken.len() {
        steps.is(&format!("A/{number}"), Verdict::Error, "bash cannot parse line");
    }
    for number in 1..=sound.len() {
        steps.is(&format!("A/{}", broken.len() + number), Verdict::Passed, "");
    }
}

#[test]
fn a_here_document_without_its_end_cannot_swallow_the_rest_of_a_script() {
    let open = [
        "cat <<END.\nEND\nfalse",
        "cat <<END\nEND \nfalse",
        "cat <<'A'\nA\ncat <<A\n A\nfalse",
        "cat <<-\\!\n\nfalse",
    ];
    let sound = [
        "x=$(cat <<END\nhi\nEND)",
        "cat <<END\nEND",
        "cat <<-END\n\tEND",
        "cat <<<word",
        "echo $((1 << 2)) '<<END'",
    ];
    let step = |script| format!("<shell on-failure='continue'><![CDATA[\n{script}]]></shell>");
    let workspace = case(&open.iter().chain(&sound).map(step).collect::<String>());
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    for number in 1..=open.len() {
        steps.is(&format!("A/{number}"), Verdict::Error, "delimited by end-of-file");
    }
    for number in 1..=sound.len() {
        steps.is(&format!("A/{}", open.len() + number), Verdict::Passed, "");
    }
}

#[test]
fn a_program_is_found_on_the_steps_own_path_as_it_is_now() {
    let workspace = case(
        r#"<step run="uname" env="PATH=${here}/bin:/usr/bin:/bin"/>
           <shell>mkdir bin; printf '#!/bin/sh\necho mine' >bin/uname; chmod +x bin/uname</shell>
           <step run="uname" env="PATH=${here}/bin:/usr/bin:/bin"/>"#,
    );
    workspace.run(&[]).exits(0);
    assert_eq!(["A/1", "A/3"].map(|id| workspace.steps().stdout(id)), ["Linux\n", "mine\n"]);
}

#[test]
fn the_python_kit_is_there_for_any_step_beside_the_users_own_path() {
    let workspace = case(r#"<step run="python3 -c 'import testcommander, mine'" env="PYTHONPATH=lib"/>"#);
    workspace.file("lib/mine.py", "").run(&[]).exits(0);
}

#[test]
fn each_cause_of_a_failed_start_is_named() {
    let long = format!("run='true {}'", "x".repeat(200_000));
    let causes = [
        ("run='no-such-program'", "no-such-program was not found"),
        ("run='./absent'", "was not found"),
        ("run='crlf'", "write ./crlf"),
        ("run='./crlf'", "CRLF"),
        ("run='./env-crlf'", "CRLF"),
        ("run='./orphan'", "interpreter /no/such/shell was not found"),
        ("run='./env-orphan'", "interpreter no-such-shell was not found"),
        ("run='./marked'", "byte-order mark"),
        ("run='./bare'", "#! line"),
        ("run='./plain'", "not executable"),
        ("run='/tmp'", "it is a folder"),
        ("run='true' dir='absent'", "absent: it does not exist"),
        ("run='true' dir='plain'", "not a folder"),
        (&long, "too long"),
    ];
    let steps = causes.map(|(step, _)| format!("<step {step} expect='nonzero' on-failure='continue'/>"));
    let workspace = case(&steps.concat())
        .executable("crlf", "#!/bin/sh\r\ntrue\r\n")
        .executable("env-crlf", "#!/usr/bin/env sh\r\ntrue\r\n")
        .executable("orphan", "#!/no/such/shell\n")
        .executable("env-orphan", "#!/usr/bin/env no-such-shell\n")
        .executable("marked", "\u{feff}#!/bin/sh\n")
        .executable("bare", "true\n")
        .file("plain", "#!/bin/sh\n");
    workspace.run(&[]).exits(1);
    let steps = workspace.steps();
    for (index, (_, cause)) in causes.iter().enumerate() {
        steps.is(&format!("A/{}", index + 1), Verdict::Error, cause);
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn a_kernel_that_lists_no_children_is_refused_before_any_step() {
    let hide_children = r#"
        #include <errno.h>
        #include <fcntl.h>
        #include <string.h>
        int open64(const char *path, int flags, int mode) {
            if (strstr(path, "/children") == NULL) return openat(AT_FDCWD, path, flags, mode);
            errno = ENOENT;
            return -1;
        }"#;
    let workspace = case("<step run='touch ran'/>").file("hide.c", hide_children);
    let run = workspace.run_after("cc -shared -fPIC hide.c -o hide.so && export LD_PRELOAD=$PWD/hide.so");
    run.exits(2).says("CONFIG_PROC_CHILDREN");
    assert!(!workspace.path("ran").exists());
}
