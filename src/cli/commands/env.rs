//! `env`: Go's settings, and gantry's own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use gantry_contract::Target;
use gantry_modules::{GoEnv, Workspace, user_directory};
use gantry_stdmod::embedded;
use serde_json::Value;

use super::Invocation;
use crate::environment::{self, cache_directory};
use crate::flags::Arguments;
use crate::go_command::Go;
use crate::{Failure, Outcome};

type Settings = BTreeMap<String, String>;

const HOST: Target = Target::HOST;

const OWN: &[&str] =
    &["GANTRY_CACHE", "GANTRY_CACHE_LIMIT", "GANTRY_HANDOVER", "GANTRY_LLD", "GANTRY_RUNTIME", "GANTRY_STD"];

/// The variables that `go` takes as they are set, with its defaults.
const PLAIN: &[(&str, &str)] = &[
    ("AR", "ar"),
    ("CC", "gcc"),
    ("CGO_CFLAGS", "-O2 -g"),
    ("CGO_CPPFLAGS", ""),
    ("CGO_CXXFLAGS", "-O2 -g"),
    ("CGO_FFLAGS", "-O2 -g"),
    ("CGO_LDFLAGS", "-O2 -g"),
    ("CXX", "g++"),
    ("GCCGO", "gccgo"),
    ("GO111MODULE", ""),
    ("GOARCH", HOST.machine().name),
    ("GOAUTH", "netrc"),
    ("GOBIN", ""),
    ("GOCACHEPROG", ""),
    ("GODEBUG", ""),
    ("GOEXPERIMENT", ""),
    ("GOFIPS140", "off"),
    ("GOFLAGS", ""),
    ("GOINSECURE", ""),
    ("GONOPROXY", ""),
    ("GONOSUMDB", ""),
    ("GOOS", HOST.system.name()),
    ("GOPRIVATE", ""),
    ("GOTMPDIR", ""),
    ("GOVCS", ""),
    ("PKG_CONFIG", "pkg-config"),
];

pub fn env(invocation: &Invocation) -> Outcome {
    let Invocation { arguments, env, .. } = invocation;
    if arguments.flags.env.writes || arguments.flags.env.unsets {
        return invocation.forward("env -w");
    }
    let mut shown = match ask_go(arguments, env)? {
        Some(settings) => settings,
        None => without_go(arguments, env)?,
    };
    add_own(&mut shown, arguments, env)?;
    let names = &arguments.operands;
    let only_changed = arguments.flags.env.only_changed;
    if !names.is_empty() {
        shown.retain(|name, _| names.contains(name));
    }
    if !only_changed {
        names.iter().for_each(|name| _ = shown.entry(name.clone()).or_default());
    }
    if arguments.flags.json {
        let lines: Vec<String> = shown
            .iter()
            .map(|(name, value)| format!("\n\t{}: {}", Value::from(&**name), Value::from(&**value)))
            .collect();
        println!("{{{}{}}}", lines.join(","), if lines.is_empty() { "" } else { "\n" });
    } else if names.is_empty() || only_changed {
        shown.iter().for_each(|(name, value)| println!("{name}='{}'", value.replace('\'', r"'\''")));
    } else {
        names.iter().for_each(|name| println!("{}", shown[name]));
    }
    Ok(())
}

/// Tools use these values together with what `go list` says, so an installed `go` has the last word.
fn ask_go(arguments: &Arguments, env: &GoEnv) -> Outcome<Option<Settings>> {
    let names = &arguments.operands;
    if !names.is_empty() && names.iter().all(|name| OWN.contains(&name.as_str())) {
        return Ok(Some(Settings::new()));
    }
    let passed = arguments.given.iter().filter(|given| !given.flag.is_unknown_to_go() && !given.flag.is_incidental);
    let mut line: Vec<OsString> = vec!["env".into(), "-json".into()];
    line.extend(passed.map(|given| format!("-{}={}", given.flag.name, given.value).into()));
    line.extend_from_slice(&arguments.raw_operands);
    let Some(mut go) = Go::find(&line, env) else { return Ok(None) };
    let output = go.command.stderr(Stdio::inherit()).output().map_err(|cause| go.failure(&cause))?;
    if !output.status.success() {
        return Err(Failure::Reported);
    }
    Ok(Some(serde_json::from_slice(&output.stdout).map_err(|cause| format!("reading the answer of go env: {cause}"))?))
}

/// What `go` would answer.
fn without_go(arguments: &Arguments, env: &GoEnv) -> Outcome<Settings> {
    let context = environment::survey_context(&arguments.flags.load, env)?;
    let (directory, std) = (&context.working_directory, &context.files.std);
    let workspace = Workspace::find(&context.files, env, directory, &Default::default()).unwrap_or_default();
    let go_mod = directory.ancestors().map(|above| above.join("go.mod")).find(|path| path.is_file());
    let text = |path: &Path| path.display().to_string();
    let of_user = |variable, fallback, name| user_directory(variable, fallback).map(|top| text(&top.join(name)));
    let gopath = std::env::var("HOME").map(|home| format!("{home}/go")).unwrap_or_default();
    let of_distribution = |name: &str| {
        let value = embedded::GO_ENV.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        value.unwrap_or_default().to_string()
    };
    let levels = &context.target.machine().levels;
    let with_defaults = [
        (levels.variable, levels.names[0].to_string()),
        ("CGO_ENABLED", u8::from(environment::has_cgo_by_default(env)).to_string()),
        ("GOCACHE", of_user("XDG_CACHE_HOME", ".cache", "go-build").unwrap_or("off".to_string())),
        ("GOMODCACHE", env.under_gopath("pkg/mod")),
        ("GOPATH", gopath),
        ("GOPROXY", of_distribution("GOPROXY")),
        ("GOSUMDB", of_distribution("GOSUMDB")),
        ("GOTOOLCHAIN", of_distribution("GOTOOLCHAIN")),
    ];
    let mut settings = Settings::new();
    for (name, default) in PLAIN.iter().map(|&(name, default)| (name, default.to_string())).chain(with_defaults) {
        let value = Some(env.get(name)).filter(|value| !value.is_empty()).unwrap_or(default.clone());
        if value != default || !arguments.flags.env.only_changed {
            settings.insert(name.to_string(), value);
        }
    }
    let derived = [
        ("GOENV", GoEnv::user_file().as_deref().map(text).unwrap_or_default()),
        ("GOEXE", if env.get("GOOS") == "windows" { ".exe" } else { "" }.to_string()),
        ("GOGCCFLAGS", "-fPIC -m64 -pthread".to_string()),
        ("GOHOSTARCH", HOST.machine().name.to_string()),
        ("GOHOSTOS", HOST.system.name().to_string()),
        ("GOMOD", go_mod.as_deref().map_or("/dev/null".to_string(), text)),
        ("GOROOT", text(&std.root)),
        ("GOTELEMETRY", "off".to_string()),
        ("GOTELEMETRYDIR", of_user("XDG_CONFIG_HOME", ".config", "go/telemetry").unwrap_or_default()),
        ("GOTOOLDIR", format!("{}/pkg/tool/{}_{}", text(&std.root), HOST.system.name(), HOST.machine().name)),
        ("GOVERSION", std.go_version.clone()),
        ("GOWORK", workspace.work.map_or(env.get("GOWORK"), |(path, _)| text(&path))),
    ];
    if !arguments.flags.env.only_changed {
        settings.extend(derived.map(|(name, value)| (name.to_string(), value)));
    }
    Ok(settings)
}

fn add_own(settings: &mut Settings, arguments: &Arguments, env: &GoEnv) -> Outcome {
    let mut set = |name: &str, value: String| _ = settings.insert(name.to_string(), value);
    // `go` was not shown the flags that only gantry has.
    if crate::flags::goflags_for_go(&env.get("GOFLAGS")).is_some() {
        set("GOFLAGS", env.get("GOFLAGS"));
    }
    if arguments.flags.env.only_changed {
        OWN.iter().filter(|name| !env.get(name).is_empty()).for_each(|name| set(name, env.get(name)));
        return Ok(());
    }
    OWN.iter().for_each(|name| set(name, env.get(name)));
    set("GANTRY_CACHE", cache_directory(env).map(|path| path.display().to_string()).unwrap_or_default());
    let is_named = !env.get("GANTRY_STD").is_empty();
    let names = &arguments.operands;
    if !is_named && !names.is_empty() && !names.iter().any(|name| name == "GANTRY_STD") {
        return Ok(());
    }
    let std = environment::survey_context(&arguments.flags.load, env)?.files.std.clone();
    set("GANTRY_STD", std.name);
    if is_named {
        set("GOROOT", std.root.display().to_string());
        set("GOVERSION", std.go_version);
    }
    Ok(())
}
