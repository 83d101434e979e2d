//! Runs the same sessions of a real Delve on gc's build and on gantry's, which must print the same.
//!
//! `delve/session.txt` has a command on each line. `tests/delve` pins the version of Delve.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::with_line_numbers;

const UNOPTIMIZED: &str = "-gcflags=all=-N -l";

static DLV: LazyLock<PathBuf> = LazyLock::new(|| {
    let dlv = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dlv");
    let mut build = Command::new("go");
    build.args(["build", "-o"]).arg(&dlv).arg("github.com/go-delve/delve/cmd/dlv");
    output_of(
        build.env("CGO_ENABLED", "0").current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/delve")),
    );
    dlv
});

#[derive(Clone, Copy, PartialEq)]
enum Compiler {
    Gc,
    Gantry,
}

/// A copy of the module in `delve`, for which `go` is one of the compilers.
struct Project {
    scratch: TempDir,
    root: PathBuf,
}

/// Ends its process even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {}\n{text}", output.status);
    text
}

/// Drops the digits that follow each occurrence of the prefix.
fn without_numbers_after(prefix: &str, text: &str) -> String {
    let mut pieces = text.split(prefix);
    let first = pieces.next().unwrap_or_default().to_string();
    pieces.fold(first, |text, piece| text + prefix + piece.trim_start_matches(|c: char| c.is_ascii_hexdigit()))
}

impl Project {
    fn new(compiler: Compiler) -> Project {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("depot");
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/delve");
        output_of(Command::new("cp").arg("-r").arg(source).arg(&root));
        if compiler == Compiler::Gantry {
            std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gantry"), scratch.path().join("go")).unwrap();
        }
        Project { scratch, root }
    }

    /// In the foreground, so that only the program itself is ended.
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--foreground", "600"]).arg(program.as_ref()).current_dir(&self.root);
        command.env("PATH", format!("{}:{}", self.scratch.path().display(), env::var("PATH").unwrap()));
        command.env("GANTRY_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache"));
        command.envs([("GANTRY_HANDOVER", "off"), ("CGO_ENABLED", "0"), ("TERM", "dumb")]);
        command.env("XDG_CONFIG_HOME", self.scratch.path()).env_remove("GOCACHEPROG");
        command
    }

    fn build(&self, flags: &[&str]) -> String {
        output_of(self.command("go").arg("build").args(flags).args(["-o", "program", "."]))
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(old), "{file} lacks {old}");
        fs::write(self.root.join(file), text.replacen(old, new, 1)).unwrap();
    }

    /// What Delve and the program print, but for addresses, the numbers of goroutines, and gc's shapes.
    fn session(&self, args: &[&str], commands: &str) -> String {
        let commands = commands.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let script: String = commands.map(|line| format!("{line}\n")).collect();
        let script = format!("config source-list-line-count 0\n{}", with_line_numbers(&script, &self.root));
        let path = self.scratch.path().join("script");
        fs::write(&path, script).unwrap();
        let mut dlv = self.command(&*DLV);
        let text =
            output_of(dlv.args(args).arg("--allow-non-terminal-interactive").stdin(fs::File::open(path).unwrap()));
        assert!(!text.contains("Command failed") && !text.contains("unreadable"), "{text}");
        let text = text.replace(self.root.to_str().unwrap(), ".").replace("go.shape.", "");
        ["0x", "Goroutine ", "goroutine(", "Process "].iter().fold(text, |text, it| without_numbers_after(it, &text))
    }
}

/// Gives the transcript on which the compilers agree.
fn same_for_both(run: impl Fn(&Project, Compiler) -> String + Sync) -> String {
    let [expected, actual] = std::thread::scope(|scope| {
        let start = |compiler| {
            scope.spawn({
                let run = &run;
                move || run(&Project::new(compiler), compiler)
            })
        };
        [Compiler::Gc, Compiler::Gantry].map(start).map(|thread| thread.join().unwrap())
    });
    let same = expected.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
    let excerpt = |text: &str| text.lines().skip(same.saturating_sub(4)).take(12).collect::<Vec<_>>().join("\n");
    assert!(expected == actual, "with gc:\n{}\n\nwith gantry:\n{}", excerpt(&expected), excerpt(&actual));
    actual
}

#[test]
fn delve_shows_what_it_shows_of_gc_also_after_edits() {
    let transcript = same_for_both(|project, compiler| {
        let commands = fs::read_to_string(project.root.join("session.txt")).unwrap();
        let update = || {
            let reasons = project
                .build(&[&[UNOPTIMIZED][..], if compiler == Compiler::Gc { &[] } else { &["-explain"] }].concat());
            assert!(compiler == Compiler::Gc || reasons.lines().any(|line| line.starts_with("update ")), "{reasons}");
        };
        project.build(&[UNOPTIMIZED]);
        let first = project.session(&["exec", "./program"], &commands);

        // The main package stays, and refers to types that are replaced.
        project.replace("stock/stock.go", "type Grade int", "type Added struct{ Grade }\n\ntype Grade int");
        update();
        let second =
            project.session(&["exec", "./program"], "break main.go:@call-find\ncontinue\nprint named\nprint lamp");

        // Lines move, a type grows, and the program gains the descriptor of a type of std.
        project.replace("stock/stock.go", "\tName ", "\tCount uint8\n\tName ");
        project.replace("main.go", "lookout = lamp.Place", "lookout = syscall.Flock_t{Len: 77}");
        project.replace("main.go", "\nvar (", "\n\n\nvar (");
        update();
        first + &second + &project.session(&["exec", "./program"], &commands)
    });
    assert!(transcript.contains("Count: 0") && transcript.contains("Len: 77"), "{transcript}");
    assert_eq!(transcript.matches("has exited with status 0").count(), 2, "{transcript}");
}

#[test]
fn delve_builds_a_test_through_a_link_named_go() {
    let commands = "break TestDouble\ncontinue\nnext\nstep\nprint n\nstepout\nnext\nprint got";
    let transcript = same_for_both(|project, _| project.session(&["test", "./stock"], commands));
    assert!(transcript.contains("~r0: 42"), "{transcript}");
}

#[test]
fn delve_stops_in_inlined_calls() {
    let project = Project::new(Compiler::Gantry);
    project.replace("main.go", "in-loop", "in-loop\n\t\tsum += stock.Double(price)");
    project.replace("stock/stock.go", "n * 2", "n ^ 5");
    project.build(&[]);
    let transcript =
        project.session(&["exec", "./program"], "break stock.Double\ncontinue\nstack 1\nprint n\nup\nprint label");
    let stop = transcript.split_once("(dlv) 0  0x in example.com/depot/stock.Double\n").map(|parts| parts.1);
    assert!(stop.is_some_and(|rest| rest.contains("(dlv) 3\n") && rest.contains("\"basket\"")), "{transcript}");
}

#[test]
fn delve_attaches() {
    let project = Project::new(Compiler::Gantry);
    project.build(&[UNOPTIMIZED]);
    let mut program =
        Running(Command::new(project.root.join("program")).arg("wait").stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(program.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "waiting");
    let commands = "break main.go:@in-wait\ncontinue\nset patience = -6\nclearall\ncontinue";
    project.session(&["attach", &program.0.id().to_string()], commands);
    assert_eq!(lines.next().unwrap(), "patience -7");
}

/// A client of the Debug Adapter Protocol, as an editor is.
struct Editor(BufReader<UnixStream>);

impl Editor {
    /// Skips the messages in which this field has another value.
    fn receive(&mut self, field: &str, value: &str) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert_ne!(self.0.read_line(&mut header).unwrap(), 0, "Delve hung up before the {field} {value}");
            }
            let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
            self.0.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            assert_ne!(message["success"], false, "{message}");
            if message[field] == value {
                return message["body"].clone();
            }
        }
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let request = json!({"seq": 1, "type": "request", "command": command, "arguments": arguments}).to_string();
        write!(self.0.get_mut(), "Content-Length: {}\r\n\r\n{request}", request.len()).unwrap();
        self.receive("command", command)
    }
}

#[test]
fn delve_serves_an_editor() {
    let variables = same_for_both(|project, _| {
        let socket = project.scratch.path().join("socket");
        let mut dlv = project.command(&*DLV);
        dlv.arg("dap").arg(format!("--listen=unix:{}", socket.display())).stdout(Stdio::piped());
        let mut dlv = Running(dlv.spawn().unwrap());
        BufReader::new(dlv.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let mut editor = Editor(BufReader::new(UnixStream::connect(socket).unwrap()));

        editor.ask(
            "initialize",
            json!({"adapterID": "go", "pathFormat": "path", "linesStartAt1": true, "columnsStartAt1": true}),
        );
        editor.ask("launch", json!({"mode": "debug", "program": project.root}));
        let line: u32 = with_line_numbers("@in-loop", &project.root).parse().unwrap();
        editor.ask(
            "setBreakpoints",
            json!({"source": {"path": project.root.join("main.go")}, "breakpoints": [{"line": line}]}),
        );
        editor.ask("configurationDone", json!({}));
        let thread = editor.receive("event", "stopped")["threadId"].clone();
        editor.ask("threads", json!({}));
        let frames = editor.ask("stackTrace", json!({"threadId": thread}))["stackFrames"].clone();
        let scope = editor.ask("scopes", json!({"frameId": frames[0]["id"]}))["scopes"][0].clone();
        let variables = editor.ask("variables", json!({"variablesReference": scope["variablesReference"]}));
        editor.ask("disconnect", json!({}));
        drop(editor);
        dlv.0.wait().unwrap();

        let frames = frames.as_array().unwrap().iter().map(|frame| format!("{}\n", frame["name"]));
        let variables = variables["variables"].as_array().unwrap().iter();
        frames.chain(variables.map(|it| format!("{} = {}\n", it["name"], it["value"]))).collect()
    });
    assert!(variables.contains(r#""price" = "3""#), "{variables}");
}
