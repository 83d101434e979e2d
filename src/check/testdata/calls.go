package p

func pair() (int, string)          { return 0, "" }
func takes(int, string)            {}
func variadic(first int, _ ...any) {}

func calls(s []int, m map[string]int, receive <-chan int) {
	takes(pair())
	variadic(pair())
	takes(1)              // ERROR not enough arguments in call to takes
	takes(1, "", 2)       // ERROR too many arguments in call to takes
	takes("", "")         // ERROR cannot use "" (untyped string constant) as int value in argument to takes
	variadic(1, s...)     // ERROR cannot use s (variable of type []int) as []any value
	_ = pair() + 1        // ERROR multiple-value pair()
	_ = takes(1, "")      // ERROR (no value) used as value
	len(s)                // ERROR is not used
	_ = cap(m)            // ERROR for built-in cap
	_ = make([]int)       // ERROR expects 2 or 3 arguments; found 1
	_ = make([]int, 2, 1) // ERROR length and capacity swapped
	_ = new(nil)          // ERROR use of untyped nil
	copy(s, "text")       // ERROR have different element types
	close(receive)        // ERROR cannot close receive-only channel
	defer len(s)          // ERROR defer discards result of len(s)
	go int(1)             // ERROR go requires function call, not conversion
}
