package runtime

// A lock is mostly held for less time than one of upstream's pauses takes. The whole wait before a sleep is as long.
const mutexActiveSpinCount, mutexActiveSpinSize = 24, 5
