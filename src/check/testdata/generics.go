package p

type Number interface{ ~int | ~float64 }

type List[T any] struct{ next *List[T] }

func (l *List[E]) Each(func(E)) {}

type Adder[A Adder[A]] interface{ Add(A) A }

type Set[T comparable] = map[T]struct{}

func Sum[S ~[]N, N Number](s S) (total N) { return }
func Identity[T any](x T) T               { return x }
func Apply[A, B any](a A, f func(A) B) B  { return f(a) }
func Zero[T any]() (zero T)               { return }

var _ float64 = Sum([]float64{})
var _ string = Apply("", Identity)
var _ func(int) int = Identity
var _ = Sum[[]int]
var _ Set[string] = map[string]struct{}{}

var _ = Sum([]string{}) // ERROR string does not satisfy Number
var _ = Zero()          // ERROR in call to Zero, cannot infer T
var _ = Identity        // ERROR cannot use generic function Identity without instantiation
var _ List              // ERROR cannot use generic type List[T any] without instantiation
var _ List[int, int]    // ERROR too many type arguments for type List
var _ Set[func()]       // ERROR func() does not satisfy comparable
var _ Number            // ERROR cannot use type Number outside a type constraint

type Overlap interface{ int | ~int } // ERROR overlapping terms

func operations[T any, N Number](x T, n N, s interface{ String() string }) {
	_ = s.(T)
	_ = x == x  // ERROR incomparable types in type set
	_ = n % 2   // ERROR operator % not defined on n
	_ = n + 1.5 // ERROR cannot convert 1.5
	_ = x.(int) // ERROR cannot use type assertion on type parameter value
}

func parenthesized[T any](T) {}

type Parenthesized[T any] struct{}

func _() {
	(parenthesized[int])(1)
	(parenthesized)(1)                // ERROR cannot use generic function parenthesized without instantiation
	var _ func(int) = (parenthesized) // ERROR cannot use generic function parenthesized without instantiation
	_ = new((Parenthesized)[int])     // ERROR cannot use generic type Parenthesized[T any] without instantiation
}
