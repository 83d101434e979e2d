// Reflection finds a method by a binary search, so the pruned methods around it must keep their names.
package main

import (
	"fmt"
	"reflect"
	"time"
)

type letters struct{ n int }

func (l letters) A() int { return l.n + 1 }
func (l letters) B() int { return l.n + 2 }
func (l letters) C() int { return l.n + 3 }
func (l letters) D() int { return l.n + 4 }
func (l letters) E() int { return l.n + 5 }
func (l letters) F() int { return l.n + 6 }
func (l letters) G() int { return l.n + 7 }
func (l letters) H() int { return l.n + 8 }

type holder struct {
	Birth time.Time
	letters
}

func main() {
	for _, value := range []any{letters{10}, &letters{20}, holder{letters: letters{30}}} {
		v := reflect.ValueOf(value)
		fmt.Println(v.MethodByName("A").Call(nil)[0], v.MethodByName("C").Call(nil)[0], v.MethodByName("Z").IsValid())
	}
	birth := reflect.ValueOf(holder{}).Field(0)
	fmt.Println(birth.MethodByName("IsZero").Call(nil)[0])
	method, found := birth.Type().MethodByName("AddDate")
	fmt.Println(method.Name, method.Index, found)
}
