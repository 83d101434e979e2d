package runtime

// The tracer's flags lie in a struct that LLVM cannot see through. In a program that cannot start a trace this one is
// never set, and the tracer's code goes.
var mayTrace bool

//gantry:rename StartTrace startTracing

func StartTrace() error {
	mayTrace = true
	return startTracing()
}

//go:nosplit
func traceEnabled() bool { return mayTrace && trace.enabled }

//go:nosplit
func traceAllocFreeEnabled() bool { return mayTrace && trace.enabledWithAllocFree }

func traceShuttingDown() bool { return mayTrace && trace.shutdown.Load() }
