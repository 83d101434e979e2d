package main

import (
	"programs/other"
	"programs/shapes"
)

type (
	Reader     interface{ Read() string }
	Writer     interface{ Write() string }
	ReadWriter interface {
		Reader
		Writer
	}
	ReadCloser interface {
		Close() string
		Reader
	}
	Flusher interface{ Flush() string }
)

// Dead slots come before, between and after the live ones.
type File struct{ name string }

func (*File) Abort() string { return "DEAD:file.abort" }
func (*File) Close() string { return "DEAD:file.close" }
func (*File) Read() string  { return "file.read" }
func (*File) Seek() string  { return "DEAD:file.seek" }
func (*File) Write() string { return "file.write" }
func (*File) Zap() string   { return "DEAD:file.zap" }

type Pipe int

func (Pipe) Flush() string { return "DEAD:pipe.flush" }
func (Pipe) Read() string  { return "pipe.read" }

// Its methods have live names, and other signatures.
type Stream struct{}

func (Stream) Read(int) string { return "DEAD:stream.read" }
func (Stream) Write() []byte   { return []byte("DEAD:stream.write") }

// It is never in an interface.
type Local struct{}

func (Local) Read() string  { return "local.read" }
func (Local) Write() string { return "DEAD:local.write" }

type Base struct{}

func (Base) Read() string   { return "base.read" }
func (Base) Rewind() string { return "DEAD:base.rewind" }
func (Base) Write() string  { return "base.write" }

type Derived struct {
	padding int
	Base
}

func (Derived) Write() string { return "derived.write" }

type Wrapper struct{ ReadWriter }

type Counter struct{ count int }

func (*Counter) Next() string  { return "counter.next" }
func (*Counter) Reset() string { return "DEAD:counter.reset" }

type Stack[T any] struct{ items []T }

func (*Stack[T]) Peek() string { return "stack.peek" }
func (*Stack[T]) Drop() string { return "DEAD:stack.drop" }

//go:noinline
func hide[T any](v T) T { return v }

func peek[P interface{ Peek() string }](p P) string { return p.Peek() }

func describe(v any) string {
	switch v := v.(type) {
	case ReadWriter:
		return v.Read() + " " + v.Write()
	case Flusher:
		return "flusher " + v.(Reader).Read()
	case Reader:
		return v.Read()
	}
	return "none"
}

func main() {
	closer := hide[ReadCloser](&File{})
	println(closer.Read(), closer.(Writer).Write())
	for _, v := range hide([]any{&File{}, Pipe(1), Stream{}, Derived{}, Wrapper{&File{}}, other.Secret{}}) {
		println(describe(v))
	}
	println(Local{}.Read())

	next := hide[interface{ Next() string }](&Counter{}).Next
	println(next(), Reader.Read(Pipe(2)))
	println(peek(hide[interface{ Peek() string }](&Stack[string]{})))

	type opener interface{ Open() string }
	println(shapes.NewBox().(opener).Open(), hide[opener](shapes.Box[int]{}).Open())
	println(shapes.Reveal(shapes.Secret{}), shapes.Any.(interface{ Area() string }).Area(), shapes.Names["a"])
}
