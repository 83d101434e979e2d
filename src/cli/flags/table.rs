//! Every flag. Parsing, GOFLAGS, hand-over, help and shell completions all read these tables.

use gantry_build::{Level, Lto};
use gantry_modules::Mode;

use super::flag::Takes::{self, Integer, Keyword, Switch, SwitchOrWord, Text, Time};
use super::flag::{Flag, Role, Word};
use super::values::{Flags, Recording, check_shuffle, check_verbosity, comma_separated};
use super::{Emission, split_quoted};

const fn flag(role: Role, name: &'static str, help: &'static str, takes: Takes) -> Flag {
    let has_test_prefix = matches!(role, Role::Test { .. });
    Flag { name, takes, help, role, has_test_prefix, is_incidental: false }
}

const fn shared(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    flag(Role::Shared, name, help, takes)
}

const fn of_go(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    flag(Role::OfGo, name, help, takes)
}

const fn tuning(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    flag(Role::Tuning, name, help, takes)
}

const fn essential(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    flag(Role::Essential, name, help, takes)
}

const fn test(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    flag(Role::Test { is_cacheable: false }, name, help, takes)
}

const fn cacheable(name: &'static str, help: &'static str, takes: Takes) -> Flag {
    flag(Role::Test { is_cacheable: true }, name, help, takes)
}

// Values that have no field: they are passed on, or have no effect.
const SWITCH: Takes = Switch(|_, _| {});
const INTEGER: Takes = Integer(|_, _| {});
const fn text(placeholder: &'static str) -> Takes {
    Text(placeholder, |_, _| {})
}

const MODULE_MODES: &[(&str, Mode)] = &[("readonly", Mode::Readonly), ("vendor", Mode::Vendor), ("mod", Mode::Mod)];
const LEVELS: &[(&str, Level)] = &[("2", Level::O2), ("3", Level::O3), ("s", Level::Small), ("z", Level::Smallest)];
const LTO_MODES: &[(&str, Lto)] = &[("thin", Lto::Thin), ("full", Lto::Full), ("off", Lto::Off)];

fn set_build_mode(flags: &mut Flags, word: Word) {
    flags.build.mode = super::BuildMode::named(word.text).unwrap_or_default();
    flags.refused.build_mode = word.for_go_unless(&super::BuildMode::NAMES, "gantry makes only executables and libraries for C");
}

fn set_vet(flags: &mut Flags, word: Word) {
    flags.test.skips_vet = word.text == "off";
    flags.refused.vet = word.for_go_unless(&["off", ""], "gantry has only the checks that tests get by default");
}

// The parser or a command must tell these from the rest.
pub const ALL_ERRORS: Flag = tuning("e", "report every error, not only ten for a package",
    Switch(|f, on| f.load.all_errors = on));
pub const TEST_VERBOSE: Flag = cacheable("v", "log each test",
    SwitchOrWord(|f, text| check_verbosity(text).map(|()| f.test.verbose = text != "false")));
pub const OUTPUT_DIRECTORY: Flag = cacheable("outputdir", "where profiles go",
    Text("dir", |f, word| f.test.output_directory = Some(word.path())));

pub const DIRECTORY: &[Flag] = &[
    shared("C", "change to this directory first", Text("dir", |f, word| f.directories.push(word.path()))).incidental(),
];

pub const LOAD: &[Flag] = &[
    shared("tags", "build tags, separated by commas", Text("list", |f, word| f.load.set_tags(word.text))),
    shared("race", "detect data races while the program runs", Switch(|f, on| f.build.races = on)),
    shared("mod", "readonly, vendor or mod", Text("mode", |f, word| f.load.mode = word.among(MODULE_MODES))),
    shared("modfile", "read this file in place of go.mod", Text("file", |f, word| f.load.modfile = Some(word.path()))),
    shared("modcacherw", "leave new directories of the module cache writable",
        Switch(|f, on| f.load.writable_cache = on)),
    shared("overlay", "replace, add or delete source files, as this JSON file says",
        Text("file", |f, word| f.load.overlay = Some(word.path()))),
    essential("patches", "apply a tree of source patches; may be repeated",
        Text("dir", |f, word| f.load.patches.push(word.path()))),
    ALL_ERRORS,
];

pub const BUILD: &[Flag] = &[
    tuning("release", "optimise with LLVM and ThinLTO", Switch(|f, on| f.release.is_on = on)),
    tuning("O", "how a release build is optimised: 2 or 3 for speed, s or z for size",
        Text("level", |f, word| f.release.level = word.among(LEVELS))),
    tuning("lto", "thin, full, or off to link a release build from per-package objects",
        Text("mode", |f, word| f.release.lto = word.among(LTO_MODES))),
    tuning("deadcode", "false keeps every method of a type in a release build",
        Switch(|f, on| f.release.deadcode = Some(on))),
    tuning("distributor", "let this program run the jobs of ThinLTO in a release build",
        Text("program", |f, word| f.release.distributor = word.unless_empty())).incidental(),
    essential("why", "print what keeps a symbol in a release build, and link nothing",
        Text("symbol", |f, word| f.release.why = Some(word.text.into()))),
    tuning("bisect", "compile these packages, separated by commas, with the other backend",
        Text("patterns", |f, word| f.release.bisected.extend(comma_separated(word.text)))),
    tuning("opt-deps", "in a debug build, optimise std and the dependencies",
        Switch(|f, on| f.release.optimizes_dependencies = on)),
    essential("emit", "print a stage, such as ssa, lir, clif, llvm or plan, or write obj; link nothing",
        Text("stage", |f, word| f.build.emit = Emission::parse(word))),
    shared("a", "compile every package again", Switch(|f, on| f.build.force = on)),
    shared("p", "how many packages to compile or test at once", Integer(|f, word| f.build.set_jobs(word.text))),
    shared("x", "print each step", Switch(|f, on| f.build.trace = on)).incidental(),
    tuning("timings", "show where the time went", Switch(|f, on| f.build.timings = on)).incidental(),
    tuning("explain", "say why each thing is rebuilt", Switch(|f, on| f.build.explain = on)).incidental(),
    shared("trimpath", "record import paths in place of directories", Switch(|f, on| f.build.trimpath = on)),
    shared("ldflags", "[pattern=] -X importpath.name=value, -s and -w",
        Text("flags", |f, word| f.tools.linker.push(word.text.into()))),
    shared("gcflags", "[pattern=] -N, -l, -m, -e, -lang and -trimpath",
        Text("flags", |f, word| f.tools.compiler.push(word.text.into()))),
    shared("asmflags", "[pattern=] -trimpath", Text("flags", |f, word| f.tools.assembler.push(word.text.into()))),
    shared("buildvcs", "stamp programs with the state of Git: true, false or auto",
        SwitchOrWord(|f, text| f.build.set_stamping(text))),
    shared("buildmode", "exe, pie, c-archive or c-shared", Text("mode", set_build_mode)),
    shared("pgo", "the CPU profile that guides a release build: auto for default.pgo, or off",
        Text("file", |f, word| f.build.set_pgo(word.text))),
    shared("installsuffix", "has no effect, since the cache keeps different builds apart", text("suffix")),
    shared("pkgdir", "has no effect, since packages are kept only in the cache", text("dir")),
    shared("compiler", "gc, which has no effect",
        Text("name", |f, word| f.refused.compiler = word.for_go_unless(&["gc"], "gantry stands in for gc"))),
    shared("cover", "measure statement coverage", Switch(|f, on| f.test.cover.is_on = on)),
    shared("covermode", "set, count or atomic", Keyword("mode", |f, name| f.test.covering().set_mode(name))),
    shared("coverpkg", "measure these packages", Text("patterns", |f, word| f.test.covering().set_packages(word.text))),
    shared("gccgoflags", "has no effect without -compiler=gccgo", text("flags")),
    of_go("msan", "it needs cgo", SWITCH),
    of_go("asan", "it needs cgo", SWITCH),
    of_go("linkshared", "executables are static", SWITCH),
    of_go("n", "gantry runs no tools whose commands it could print; see -x", SWITCH),
    of_go("work", "gantry has no work directory", SWITCH),
    of_go("toolexec", "gantry runs no tools", text("command")),
    of_go("debug-actiongraph", "it describes the work of go itself", text("file")),
    of_go("debug-runtime-trace", "it describes the work of go itself", text("file")),
    of_go("debug-trace", "it describes the work of go itself", text("file")),
];

/// `test` has another flag of this name, and tells them apart by the value.
pub const NATIVE_CPU: Flag = tuning("cpu", "let a release build use all the instructions of this processor",
    Text("native", |f, word| f.release.set_cpu(word.text)));

/// What the commands that build, other than `test`, have besides.
pub const NOT_TEST: &[Flag] = &[
    NATIVE_CPU,
    shared("v", "name the packages as they are compiled",
        SwitchOrWord(|f, text| check_verbosity(text).map(|()| f.build.verbose = text == "true"))),
    shared("json", "write errors as JSON events", Switch(|f, on| f.json = on)).incidental(),
];

pub const OUTPUT: &[Flag] = &[
    shared("o", "write the executable to this file, or into this directory",
        Text("path", |f, word| f.output = word.unless_empty())).incidental(),
];

pub const EXEC: &[Flag] = &[
    shared("exec", "run the executable under this command",
        Text("command", |f, word| f.wrapper = word.unless_empty().map(split_quoted))),
];

pub const CLEAN: &[Flag] = &[
    shared("cache", "remove everything that gantry has cached", Switch(|f, on| f.clean.cache = on)),
    shared("testcache", "forget test results", Switch(|f, on| f.clean.test_cache = on)),
    shared("modcache", "remove the module cache, which go shares", Switch(|f, on| f.clean.module_cache = on)),
    shared("fuzzcache", "remove what fuzzing has cached, through go", Switch(|f, on| f.clean.fuzz_cache = on)),
    shared("i", "remove installed executables too, through go", Switch(|f, on| f.clean.installed = on)),
    shared("r", "clean the dependencies too, through go", Switch(|f, on| f.clean.recursive = on)),
    shared("n", "print what go would remove, and remove nothing", Switch(|f, on| f.clean.dry_run = on)),
];

pub const ENV: &[Flag] = &[
    shared("json", "print JSON", Switch(|f, on| f.json = on)).incidental(),
    shared("changed", "print only the settings that differ from their defaults",
        Switch(|f, on| f.env.only_changed = on)),
    shared("w", "set variables in Go's environment file, through go", Switch(|f, on| f.env.writes = on)),
    shared("u", "unset them, through go", Switch(|f, on| f.env.unsets = on)),
];

pub const VERSION: &[Flag] = &[
    shared("m", "print the build info of executables, through go", SWITCH),
    shared("v", "report files that are not executables, through go", SwitchOrWord(|_, text| check_verbosity(text))),
    shared("json", "print JSON, through go", SWITCH),
];

pub const TEST: &[Flag] = &[
    shared("c", "write the test binary, and do not run it", Switch(|f, on| f.test.compiles_only = on)),
    shared("json", "write events as JSON", Switch(|f, on| f.json = on)).incidental(),
    shared("vet", "off skips the checks of vet; a list of checks is left to go", Text("list", set_vet)),
    shared("coverprofile", "write a profile for `go tool cover`",
        Text("file", |f, word| f.test.covering().profile = word.unless_empty())).with_test_prefix(),
    cacheable("run", "run only the matching tests, examples and seed corpora", text("regexp")),
    cacheable("skip", "leave out the matching ones", text("regexp")),
    cacheable("list", "list the matching ones, and run nothing",
        Text("regexp", |f, word| f.test.lists = !word.text.is_empty())),
    TEST_VERBOSE,
    cacheable("short", "tell long tests to be short", SWITCH),
    test("count", "run each test this many times, and use no cached result", INTEGER),
    cacheable("timeout", "panic after this long; 10m by default, and 0 for never",
        Time(|f, timeout| f.test.timeout = Some(timeout))),
    cacheable("failfast", "start no test after a failure", Switch(|f, on| f.test.fails_fast = on)),
    test("shuffle", "on, off or a number", Keyword("seed", |_, text| check_shuffle(text))),
    cacheable("parallel", "how many parallel tests of a package run at once", INTEGER),
    cacheable("cpu", "values of GOMAXPROCS, or native as for build",
        Text("list", |f, word| f.release.set_cpu(word.text))),
    cacheable("fullpath", "show whole file names in messages", SWITCH),
    test("bench", "run the matching benchmarks",
        Text("regexp", |f, word| f.test.runs_benchmarks = !word.text.is_empty())),
    cacheable("benchtime", "how long a benchmark runs, or Nx for a count", text("duration")),
    test("benchmem", "show what benchmarks allocate", SWITCH),
    test("artifacts", "keep test artifacts in the output directory", Switch(|f, _| f.test.mentions_files = true)),
    OUTPUT_DIRECTORY,
    test("cpuprofile", "write a CPU profile",
        Text("file", |f, word| f.test.set_recording(Recording::CpuProfile, word))),
    test("memprofile", "write an allocation profile",
        Text("file", |f, word| f.test.set_recording(Recording::MemoryProfile, word))),
    test("memprofilerate", "set runtime.MemProfileRate", INTEGER),
    test("blockprofile", "write a blocking profile",
        Text("file", |f, word| f.test.set_recording(Recording::BlockProfile, word))),
    test("blockprofilerate", "call runtime.SetBlockProfileRate", INTEGER),
    test("mutexprofile", "write a mutex profile",
        Text("file", |f, word| f.test.set_recording(Recording::MutexProfile, word))),
    test("mutexprofilefraction", "call runtime.SetMutexProfileFraction", INTEGER),
    test("trace", "write an execution trace", Text("file", |f, word| f.test.set_recording(Recording::Trace, word))),
    test("fuzz", "fuzz the one matching target", Text("regexp", |f, word| f.test.fuzzes = !word.text.is_empty())),
    test("fuzztime", "how long to fuzz, or Nx for a count of inputs", text("duration")),
    test("fuzzminimizetime", "how long to minimise an input, or Nx for a count", text("duration")),
];

pub const PATCH: &[Flag] = &[
    shared("update", "with check, record the present upstream text as reviewed",
        Switch(|f, on| f.updates_record = on)),
];

/// The flags of the commands that are always go's. GOFLAGS may hold them.
pub const OF_OTHER_COMMANDS: &str = "compat compiled d deps diff dropexclude dropgodebug dropignore dropreplace \
    droprequire dropretract droptool dropuse exclude export f find fix fixtool fmt go godebug ignore insecure module \
    print replace require retract retracted reuse t test tool toolchain use vendor versions vettool";
