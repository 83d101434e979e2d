// Reflection finds methods by names that the planner can trace, on types that only reflection reaches.
package main

import "reflect"

type Service struct{}

func (Service) Constant() string   { return "constant" }
func (Service) GetName() string    { return "concatenation" }
func (Service) Parameter() string  { return "parameter" }
func (Service) Then() string       { return "then" }
func (Service) Else() string       { return "else" }
func (Service) Case() string       { return "case" }
func (Service) Listed() string     { return "listed" }
func (Service) Global() string     { return "global" }
func (Service) ByType() string     { return "by type" }
func (Service) NeverNamed() string { return "DEAD:never named" }

type (
	Element struct{}
	Member  struct{}
	Result  struct{}
	Pointee struct{}
	Unseen  struct{ Hidden }
	Hidden  struct{}
)

func (Element) Constant() string  { return "element" }
func (Member) Constant() string   { return "member" }
func (Result) Constant() string   { return "result" }
func (*Pointee) Constant() string { return "pointee" }
func (Element) Other() string     { return "DEAD:element" }

// An assertion only compares Unseen, so no value of this type reaches an interface.
func (Hidden) Constant() string { return "DEAD:hidden" }

var global = "Global"

func run(method reflect.Value) { println(method.Call(nil)[0].String()) }

//go:noinline
func call(name string) { run(reflect.ValueOf(Service{}).MethodByName(name)) }

//go:noinline
func hide[T any](v T) T { return v }

func callZero(t reflect.Type) { run(reflect.Zero(t).MethodByName("Constant")) }

func main() {
	service := reflect.ValueOf(Service{})
	run(service.MethodByName("Constant"))
	prefix := "Get"
	run(service.MethodByName(prefix + "Name"))
	call("Parameter")
	for round := range 3 {
		name := "Else"
		if round == 0 {
			name = "Then"
		}
		switch round {
		case 2:
			name = "Case"
		}
		call(name)
	}
	for _, name := range []string{"Listed", "Constant"} {
		call(name)
	}
	call(global)
	method, _ := service.Type().MethodByName("ByType")
	println(method.Func.Call([]reflect.Value{service})[0].String())

	callZero(reflect.TypeOf([]Element{}).Elem())
	callZero(reflect.TypeOf(struct{ M Member }{}).Field(0).Type)
	callZero(reflect.TypeOf(func() (r Result) { return }).Out(0))
	callZero(reflect.PointerTo(reflect.TypeOf(Pointee{})))

	_, isUnseen := hide[any](1).(Unseen)
	made := reflect.FuncOf([]reflect.Type{reflect.TypeOf(int8(0))}, nil, false)
	_, isSame := reflect.Zero(made).Interface().(func(int8))
	println(isUnseen, isSame)
}
