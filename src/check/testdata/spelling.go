package p

// Messages spell a type as the source did.

import "spelled"

type (
	UserID            = int64
	Key               = UserID
	Set[T comparable] = map[T]struct{}
	Ignore[T any]     = int
	Octet             byte
	Events            = <-chan int
	List[T any]       struct{ items []T }
	Users             = List[UserID]
	Reader            interface {
		Read(into []byte) (n int, err error)
	}
	Number interface{ ~UserID | rune }
	Thing  struct{}
	Other  = Thing
)

func first[T any](values []T) T     { return values[0] }
func ignore[T any]() Ignore[T]      { return 0 }
func twice[N Number](n N) N         { return n + n }
func split(s string) (head, _ rune) { return }

func (Thing) Read(into []rune) (n int, err error) { return }

func (l List[E]) Push(item E) {
	var _ bool = item    // ERROR (variable of type E constrained by any)
	var _ bool = l       // ERROR (variable of struct type List[E])
	var _ bool = l.items // ERROR (variable of type []E)
}

func (o *Other) Method() {
	var _ bool = o // ERROR (variable of type *Other)
}

func aliases(id UserID, key Key, plain int64, set Set[Key], users Users, events chan Events) {
	type Local = []UserID
	var _ UserID = "7"                // ERROR as UserID value
	var _ Set[string] = []string{}    // ERROR as Set[string] value
	var _ bool = id                   // ERROR (variable of int64 type UserID)
	var _ bool = key                  // ERROR (variable of int64 type Key)
	var _ bool = plain                // ERROR (variable of type int64)
	var _ bool = id + 1               // ERROR (value of int64 type UserID)
	var _ bool = &id                  // ERROR (value of type *UserID)
	var _ bool = set                  // ERROR (variable of map type Set[Key])
	var _ bool = users                // ERROR (variable of struct type Users)
	var _ bool = users.items          // ERROR (variable of type []UserID)
	var _ bool = users.Push           // ERROR (value of type func(item UserID))
	var _ bool = events               // ERROR (variable of type chan Events)
	var _ bool = Local{}              // ERROR (value of slice type Local)
	var _ bool = first(Local{})       // ERROR (value of int64 type UserID)
	var _ bool = ignore[Key]()        // ERROR (value of int type Ignore[Key])
	var _ bool = struct{ UserID }{}   // ERROR (value of type struct{UserID})
	_ = id + int32(1)                 // ERROR (mismatched types UserID and int32)
	_ = twice("")                     // ERROR (string missing in ~UserID | rune)
	_ = map[Key]bool{plain: true}[id] // Spellings of one type are identical.
}

func synonyms(text string, b []byte, u []uint8, r rune, i int32, a any, e interface{}, o Octet) {
	c := 'c'
	var _ bool = text[0] // ERROR (value of type byte)
	var _ bool = b       // ERROR (variable of type []byte)
	var _ bool = u       // ERROR (variable of type []uint8)
	var _ bool = r       // ERROR (variable of type rune)
	var _ bool = i       // ERROR (variable of type int32)
	var _ bool = c       // ERROR (variable of type rune)
	var _ bool = a       // ERROR (variable of interface type any)
	var _ bool = e       // ERROR (variable of type interface{})
	var _ bool = o       // ERROR (variable of byte type Octet)
	_ = []missing        // ERROR undefined: missing
}

func names(reader Reader, both interface {
	Reader
	Size() int
}) {
	var _ bool = both        // ERROR (variable of type interface{Size() int; Reader})
	var _ bool = split       // ERROR (value of type func(s string) (head rune, _ rune))
	var _ bool = reader.Read // ERROR (value of type func(into []byte) (n int, err error))
	var _ bool = Reader.Read // ERROR (value of type func(_ Reader, into []byte) (n int, err error))
	var _ bool = Thing.Read  // ERROR (value of type func(_ Thing, into []rune) (n int, err error))
	var _ Reader = Thing{}   // ERROR have Read([]rune) (int, error)
	_ = 1 + split("")        // ERROR (value of type (head rune, _ rune))
}

func imported(record spelled.Record) {
	var _ bool = record.Key                // ERROR (variable of int64 type spelled.ID)
	var _ bool = record.Tags               // ERROR (variable of map type spelled.Set[rune])
	var _ bool = record.Raw                // ERROR (variable of type []uint8)
	var _ bool = record.Visit              // ERROR (variable of type func(key spelled.ID, data []byte) (stop bool))
	var _ bool = record.Body               // ERROR (variable of type interface{Len() (n int); spelled.Closer})
	var _ bool = spelled.First             // ERROR (constant 1 of int64 type spelled.ID)
	var _ bool = spelled.Anything          // ERROR (variable of type interface{})
	var _ bool = spelled.Find[UserID]      // ERROR (value of type func(set spelled.Set[UserID], keys ...UserID) (found UserID, ok bool))
	var _ bool = (*spelled.Record).Rename  // ERROR (value of type func(r *spelled.Record, to spelled.ID) any)
	var _ bool = spelled.Set[spelled.ID]{} // ERROR (value of map type spelled.Set[spelled.ID])
}
