//! Every flag. Parsing, help and shell completions all read these tables.

pub struct Flag {
    pub name: &'static str,
    /// What the value is called. Empty for a boolean flag.
    pub value: &'static str,
    pub help: &'static str,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Means what it means to `go`.
    Shared,
    /// Passed to the test binary as `-test.<name>`.
    Test,
    /// Only `go` can do what it asks for, for the reason in `help`.
    OfGo,
    /// Only gantry has it, and the command means the same without it.
    Tuning,
    /// Only gantry has it, and it is part of what the command means.
    Essential,
}

impl Flag {
    pub fn is_unknown_to_go(&self) -> bool {
        matches!(self.role, Role::Tuning | Role::Essential)
    }
}

const fn shared(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Shared }
}

const fn of_go(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::OfGo }
}

const fn tuning(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Tuning }
}

const fn essential(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Essential }
}

pub const DIRECTORY: &[Flag] = &[shared("C", "dir", "change to this directory first")];

pub const LOAD: &[Flag] = &[
    shared("tags", "list", "build tags, separated by commas"),
    shared("mod", "mode", "readonly, vendor or mod"),
    shared("modfile", "file", "read this file in place of go.mod"),
    shared("modcacherw", "", "leave new directories of the module cache writable"),
    shared("overlay", "file", "replace, add or delete source files, as this JSON file says"),
    essential("patches", "dir", "apply a tree of source patches; may be repeated"),
    tuning("e", "", "report every error, not only ten for a package"),
];

pub const BUILD: &[Flag] = &[
    tuning("release", "", "optimise with LLVM and ThinLTO"),
    tuning("O", "level", "how a release build is optimised: 2 or 3 for speed, s or z for size"),
    tuning("lto", "mode", "thin, full, or off to link a release build from per-package objects"),
    tuning("deadcode", "", "false keeps every method of a type in a release build"),
    essential("why", "symbol", "print what keeps a symbol in a release build, and link nothing"),
    tuning("bisect", "patterns", "compile these packages, separated by commas, with the other backend"),
    tuning("opt-deps", "", "in a debug build, optimise std and the dependencies"),
    essential(
        "emit",
        "stage",
        "print ssa, lir, clif or llvm for the named packages, or plan for a program; link nothing",
    ),
    shared("a", "", "compile every package again"),
    shared("p", "n", "how many packages to compile or test at once"),
    shared("x", "", "print each step"),
    tuning("timings", "", "show where the time went"),
    tuning("explain", "", "say why each thing is rebuilt"),
    shared("trimpath", "", "record import paths in place of directories"),
    shared("ldflags", "flags", "[pattern=] -X importpath.name=value, -s and -w"),
    shared("gcflags", "flags", "[pattern=] -N, -l, -e, -lang and -trimpath"),
    shared("asmflags", "flags", "[pattern=] -trimpath"),
    shared("buildvcs", "", "stamp programs with the state of Git: true, false or auto"),
    shared("buildmode", "mode", "exe or default"),
    shared("pgo", "file", "the CPU profile that guides a release build: auto for default.pgo, or off"),
    shared("installsuffix", "suffix", "has no effect, since the cache keeps different builds apart"),
    shared("pkgdir", "dir", "has no effect, since packages are kept only in the cache"),
    shared("compiler", "name", "gc, which has no effect"),
    shared("gccgoflags", "flags", "has no effect without -compiler=gccgo"),
    of_go("race", "", "there is no race detector"),
    of_go("msan", "", "it needs cgo"),
    of_go("asan", "", "it needs cgo"),
    of_go("linkshared", "", "executables are static"),
    of_go("n", "", "gantry runs no tools whose commands it could print; see -x"),
    of_go("work", "", "gantry has no work directory"),
    of_go("toolexec", "command", "gantry runs no tools"),
    of_go("debug-actiongraph", "file", "it describes the work of go itself"),
    of_go("debug-runtime-trace", "file", "it describes the work of go itself"),
    of_go("debug-trace", "file", "it describes the work of go itself"),
];

/// `test` has another flag of this name, and tells them apart by the value.
pub const NATIVE_CPU: Flag = tuning("cpu", "native", "let a release build use all the instructions of this processor");

/// What the commands that build, other than `test`, have besides.
pub const NOT_TEST: &[Flag] = &[
    NATIVE_CPU,
    shared("v", "", "name the packages as they are compiled"),
    of_go("cover", "", "only `gantry test` measures coverage"),
    of_go("covermode", "mode", "only `gantry test` measures coverage"),
    of_go("coverpkg", "patterns", "only `gantry test` measures coverage"),
    shared("json", "", "write errors as JSON events"),
];

pub const OUTPUT: &[Flag] = &[shared("o", "path", "write the executable to this file, or into this directory")];

pub const EXEC: &[Flag] = &[shared("exec", "command", "run the executable under this command")];

pub const CLEAN: &[Flag] = &[
    shared("cache", "", "remove everything that gantry has cached"),
    shared("testcache", "", "forget test results"),
    shared("modcache", "", "remove the module cache, which go shares"),
    shared("fuzzcache", "", "remove what fuzzing has cached, through go"),
    shared("i", "", "remove installed executables too, through go"),
    shared("r", "", "clean the dependencies too, through go"),
    shared("n", "", "print what go would remove, and remove nothing"),
];

pub const ENV: &[Flag] = &[
    shared("json", "", "print JSON"),
    shared("changed", "", "print only the settings that differ from their defaults"),
    shared("w", "", "set variables in Go's environment file, through go"),
    shared("u", "", "unset them, through go"),
];

pub const VERSION: &[Flag] = &[
    shared("m", "", "print the build info of executables, through go"),
    shared("v", "", "report files that are not executables, through go"),
    shared("json", "", "print JSON, through go"),
];

const fn test(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Test }
}

pub const TEST: &[Flag] = &[
    shared("c", "", "write the test binary, and do not run it"),
    shared("json", "", "write events as JSON"),
    shared("vet", "list", "off; gantry never runs vet, and leaves any other list to go"),
    shared("cover", "", "measure statement coverage"),
    shared("covermode", "mode", "set, count or atomic"),
    shared("coverpkg", "patterns", "measure these packages in every test"),
    shared("coverprofile", "file", "write a profile for `go tool cover`"),
    test("run", "regexp", "run only the matching tests, examples and seed corpora"),
    test("skip", "regexp", "leave out the matching ones"),
    test("list", "regexp", "list the matching ones, and run nothing"),
    test("v", "", "log each test"),
    test("short", "", "tell long tests to be short"),
    test("count", "n", "run each test this many times, and use no cached result"),
    test("timeout", "duration", "panic after this long; 10m by default, and 0 for never"),
    test("failfast", "", "start no test after a failure"),
    test("shuffle", "seed", "on, off or a number"),
    test("parallel", "n", "how many parallel tests of a package run at once"),
    test("cpu", "list", "values of GOMAXPROCS, or native as for build"),
    test("fullpath", "", "show whole file names in messages"),
    test("bench", "regexp", "run the matching benchmarks"),
    test("benchtime", "duration", "how long a benchmark runs, or Nx for a count"),
    test("benchmem", "", "show what benchmarks allocate"),
    test("artifacts", "", "keep test artifacts in the output directory"),
    test("outputdir", "dir", "where profiles go"),
    test("cpuprofile", "file", "write a CPU profile"),
    test("memprofile", "file", "write an allocation profile"),
    test("memprofilerate", "n", "set runtime.MemProfileRate"),
    test("blockprofile", "file", "write a blocking profile"),
    test("blockprofilerate", "n", "call runtime.SetBlockProfileRate"),
    test("mutexprofile", "file", "write a mutex profile"),
    test("mutexprofilefraction", "n", "call runtime.SetMutexProfileFraction"),
    test("trace", "file", "write an execution trace"),
    of_go("fuzz", "regexp", "there is no fuzzing engine; seed corpora run as tests"),
    test("fuzztime", "duration", "has no effect without -fuzz"),
    test("fuzzminimizetime", "duration", "has no effect without -fuzz"),
];

pub const PATCH: &[Flag] = &[shared("update", "", "with check, record the present upstream text as reviewed")];

/// The flags of the commands that are always go's. GOFLAGS may hold them.
pub const OF_OTHER_COMMANDS: &str = "compat compiled d deps diff dropexclude dropgodebug dropignore dropreplace \
    droprequire dropretract droptool dropuse exclude export f find fix fixtool fmt go godebug ignore insecure module \
    print replace require retract retracted reuse t test tool toolchain use vendor versions vettool";
