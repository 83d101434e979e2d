package p

import "unsafe"

type Self Self // ERROR invalid recursive type: Self refers to itself

type Outer struct{ inner Inner } // ERROR invalid recursive type Outer
type Inner [1]Outer

type Alias = []Alias // ERROR invalid recursive type

type Holder[T any] struct{ value T }
type Pointer[T any] struct{ value *T }
type Held struct{ Holder[Held] } // ERROR invalid recursive type
type Linked struct{ Pointer[Linked] }

type Sized [unsafe.Sizeof(Sized{})]byte // ERROR invalid recursive type

// The size of a header may decide that of a block that the header points to.
type Block struct {
	data [64 - unsafe.Sizeof(Header{})]byte
}
type Header struct{ next *Block }

type Reader interface{ Open() File }
type File interface{ Reader }
