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
    Own,
    /// Passed to the test binary as `-test.<name>`.
    Test,
    /// `go` has it and gantry does not, for the reason in `help`.
    Refused,
}

const fn own(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Own }
}

const fn refused(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Refused }
}

pub const LOAD: &[Flag] = &[
    own("C", "dir", "change to this directory first"),
    own("tags", "list", "build tags, separated by commas"),
    own("mod", "mode", "readonly, vendor or mod"),
    own("modfile", "file", "read this file in place of go.mod"),
    own("modcacherw", "", "leave new directories of the module cache writable"),
    own("overlay", "file", "replace, add or delete source files, as this JSON file says"),
    own("patches", "dir", "apply a tree of source patches; may be repeated"),
    own("e", "", "report every error, not only ten for a package"),
];

pub const BUILD: &[Flag] = &[
    own("release", "", "optimise with LLVM and ThinLTO"),
    own("O", "level", "how a release build is optimised: 2 or 3 for speed, s or z for size"),
    own("lto", "mode", "thin, full, or off to link a release build from per-package objects"),
    own("deadcode", "", "false keeps every method of a type in a release build"),
    own("why", "symbol", "print what keeps a symbol in a release build, and link nothing"),
    own("bisect", "patterns", "compile these packages, separated by commas, with the other backend"),
    own("opt-deps", "", "in a debug build, optimise std and the dependencies"),
    own("emit", "stage", "print ssa, lir, clif or llvm for the named packages, or plan for a program; link nothing"),
    own("a", "", "compile every package again"),
    own("p", "n", "how many packages to compile or test at once"),
    own("x", "", "print each step"),
    own("timings", "", "show where the time went"),
    own("explain", "", "say why each thing is rebuilt"),
    own("trimpath", "", "record import paths in place of directories"),
    own("ldflags", "flags", "-X importpath.name=value, -s and -w"),
    own("gcflags", "flags", "[pattern=] -N, -l and -e"),
    own("buildvcs", "", "stamp programs with the state of Git: true, false or auto"),
    own("buildmode", "mode", "exe or default"),
    own("pgo", "file", "the CPU profile that guides a release build: auto for default.pgo, or off"),
    own("installsuffix", "suffix", "has no effect, since the cache keeps different builds apart"),
    refused("race", "", "there is no race detector"),
    refused("msan", "", "it needs cgo"),
    refused("asan", "", "it needs cgo"),
    refused("linkshared", "", "executables are static"),
    refused("n", "", "gantry runs no tools whose commands it could print; see -x"),
    refused("work", "", "gantry has no work directory"),
    refused("toolexec", "command", "gantry runs no tools"),
    refused("asmflags", "flags", "the assembler takes no flags"),
    refused("gccgoflags", "flags", "gantry is not gccgo"),
    refused("compiler", "name", "gantry is the compiler"),
    refused("pkgdir", "dir", "packages are kept only in the cache"),
];

/// `test` has another flag of this name, and tells them apart by the value.
pub const NATIVE_CPU: Flag = own("cpu", "native", "let a release build use all the instructions of this processor");

/// What the commands that build, other than `test`, have besides.
pub const NOT_TEST: &[Flag] = &[
    NATIVE_CPU,
    own("v", "", "name the packages as they are compiled"),
    refused("cover", "", "only `gantry test` measures coverage"),
    refused("covermode", "mode", "only `gantry test` measures coverage"),
    refused("coverpkg", "patterns", "only `gantry test` measures coverage"),
    refused("json", "", "only `gantry test` writes JSON"),
];

pub const OUTPUT: &[Flag] = &[own("o", "path", "write the executable to this file, or into this directory")];

pub const EXEC: &[Flag] = &[own("exec", "command", "run the executable under this command")];

pub const CLEAN: &[Flag] = &[
    own("cache", "", "remove everything that gantry has cached"),
    own("testcache", "", "forget test results"),
    own("modcache", "", "remove the module cache, which go shares"),
];

pub const ENV: &[Flag] = &[
    own("json", "", "print JSON"),
    own("w", "", "set variables in Go's environment file, through go"),
    own("u", "", "unset them, through go"),
];

pub const VERSION: &[Flag] = &[
    own("m", "", "print the build info of executables, through go"),
    own("v", "", "report files that are not executables, through go"),
    own("json", "", "print JSON, through go"),
];

const fn test(name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { name, value, help, role: Role::Test }
}

pub const TEST: &[Flag] = &[
    own("c", "", "write the test binary, and do not run it"),
    own("json", "", "write events as JSON"),
    own("vet", "list", "off; gantry never runs vet"),
    own("cover", "", "measure statement coverage"),
    own("covermode", "mode", "set, count or atomic"),
    own("coverpkg", "patterns", "measure these packages in every test"),
    own("coverprofile", "file", "write a profile for `go tool cover`"),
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
    refused("fuzz", "regexp", "there is no fuzzing engine; seed corpora run as tests"),
    refused("fuzztime", "duration", "there is no fuzzing engine"),
    refused("fuzzminimizetime", "duration", "there is no fuzzing engine"),
];

pub const PATCH: &[Flag] = &[own("update", "", "with check, record the present upstream text as reviewed")];
