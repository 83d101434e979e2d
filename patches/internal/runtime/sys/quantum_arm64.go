package sys

// The pc table counts in bytes on every processor, since the marks of inlined calls take one each.
const PCQuantum = 1
