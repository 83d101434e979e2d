package runtime

// The child of a vfork runs in the caller's frame while the parent waits, and may reuse any slot that only the
// parent still needs. So the child first copies the frame, and the parent puts it back. The copy cannot be made
// earlier, since the kernel writes the pidfd into the frame.
//
// The child also shares this thread's words and this goroutine, where it would find the requests to preempt that are
// meant for the parent. Like a signal handler, it runs without stack checks and polls.

// The copy lies so far below the frames on the thread's system stack, which is idle meanwhile: the size, and then the
// bytes. Of a stack that C made, the far end is only a guess.
const vforkCopyDepth = 16384
