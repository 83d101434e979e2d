package runtime

// The offset of the thread pointer in m.tls. Below it lie the count of signal handlers and the current goroutine.
const threadPointerOffset = 16

// signalDepth counts the signal handlers that the thread is in.
func signalDepth() uintptr
