module example.com/profiler

go 1.26

require (
	github.com/google/pprof v0.0.0
	github.com/ianlancetaylor/demangle v0.0.0
)

// The benchmark fills deps from the vendor directory of the installed Go's commands.

replace github.com/google/pprof => ./deps/github.com/google/pprof

replace github.com/ianlancetaylor/demangle => ./deps/github.com/ianlancetaylor/demangle
