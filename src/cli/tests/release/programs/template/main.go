// Methods by index and by unknown names keep all exported methods, but only of types that can be in an interface.
package main

import (
	"os"
	"reflect"
	"text/template"
)

type Page struct{ Author Author }

func (Page) Title() string  { return "title" }
func (Page) hidden() string { return "DEAD:unexported" }

type Author struct{}

func (Author) Name() string { return "name" }

type Apart struct{}

func (Apart) Used() string   { return "used" }
func (Apart) Unused() string { return "DEAD:apart" }

func main() {
	template.Must(template.New("").Parse("{{.Title}} by {{.Author.Name}}\n")).Execute(os.Stderr, Page{})
	page := reflect.ValueOf(Page{})
	println(page.Method(0).Call(nil)[0].String())
	println(page.Type().Method(0).Func.Call([]reflect.Value{page})[0].String(), Apart{}.Used())
}
