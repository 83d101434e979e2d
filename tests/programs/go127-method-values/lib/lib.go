package lib

import (
	"path"
	"runtime"
)

type hidden struct{}

func (hidden) Promoted[T any](t T) T { return t }

type Open struct{ hidden }

func (Open) File[T any]() bool {
	_, own, _, _ := runtime.Caller(0)
//line gen/../grammar.y:3
	_, named, _, _ := runtime.Caller(0)
	return named == path.Dir(own)+"/grammar.y"
}
