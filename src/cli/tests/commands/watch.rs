//! `gantry watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::sandbox::{GANTRY, Sandbox};

#[test]
fn a_save_replaces_the_running_program() {
    let sandbox = Sandbox::new();
    let program = |word: &str| {
        let imports = "import (_ \"embed\"; \"time\")\n//go:embed name.txt\nvar name string";
        format!("package main\n{imports}\nfunc main() {{ println({word:?}, name); time.Sleep(time.Hour) }}\n")
    };
    sandbox.write("go.mod", "module m\ngo 1.26\n");
    sandbox.write("name.txt", "ann");
    sandbox.write("main.go", &program("hello"));
    let mut watcher = sandbox.command(GANTRY).args(["watch", "run", "."]).stderr(Stdio::piped()).spawn().unwrap();
    let (output, (sender, lines)) = (BufReader::new(watcher.stderr.take().unwrap()), mpsc::channel());
    std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let next =
        || lines.recv_timeout(Duration::from_secs(120)).map_err(|cause| cause == mpsc::RecvTimeoutError::Disconnected);

    let first = next();
    sandbox.write("main.go", &program("goodbye"));
    let second = next();
    sandbox.write("name.txt", "bob");
    let third = next();
    sandbox.run(&format!("kill {}", watcher.id()));
    watcher.wait().unwrap();
    assert_eq!([first, second, third], ["hello ann", "goodbye ann", "goodbye bob"].map(|line| Ok(line.to_string())));
    // The output closes only when no process is left.
    assert_eq!(next(), Err(true));
}

#[test]
fn a_program_that_go_runs_ends_with_its_round() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/go", "#!/bin/sh\nsleep 60 &\necho started >&2\nwait\n");
    sandbox.run("chmod +x bin/go");
    let mut command = sandbox.command(GANTRY);
    command.env("PATH", format!("{}/bin:/usr/bin:/bin", sandbox.root.display())).env("GANTRY_HANDOVER", "on");
    let mut watcher = command.args(["watch", "run", "-msan", "."]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line == "started"));
    let start = Instant::now();
    sandbox.run(&format!("kill {}", watcher.id()));
    watcher.wait().unwrap();
    // The output closes only when no process is left.
    lines.for_each(drop);
    assert!(start.elapsed() < Duration::from_secs(30));
}
