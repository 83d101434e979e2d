package p

var twice int

func twice() {} // ERROR twice redeclared in this block

var init = 1 // ERROR cannot declare init - must be func

func init(int) {} // ERROR func init must have no arguments and no return values

type T struct{ field int }

func (T) field()   {} // ERROR field and method with the same name field
func (T) method()  {}
func (*T) method() {} // ERROR method T.method already declared

type P *T

func (P) method() {} // ERROR invalid receiver type P (pointer or interface type)

type Embeds struct{ *error } // ERROR embedded field type cannot be a pointer to an interface

func parameters(a, a int) {} // ERROR a redeclared in this block
