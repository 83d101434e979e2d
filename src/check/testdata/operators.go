package p

func operators(i int, f float64, n uint, s []int, e any, p *int, send chan<- int) {
	_ = i + f          // ERROR mismatched types int and float64
	_ = i + "a"        // ERROR mismatched types int and untyped string
	_ = i + 1.5        // ERROR truncated to int
	_ = f % 2          // ERROR operator % not defined on f
	_ = i / 0          // ERROR division by zero
	_ = s == s         // ERROR slice can only be compared to nil
	_ = nil == nil     // ERROR operator == not defined on untyped nil
	_ = e < e          // ERROR operator < not defined on interface
	_ = p == 0         // ERROR mismatched types *int and untyped int
	_ = i << -1        // ERROR negative shift count
	_ = f + 1<<n       // ERROR shifted operand 1 (type float64) must be integer
	_ = string(1 << n) // ERROR shifted operand 1 (type string) must be integer
	_ = &operators     // ERROR cannot take address of operators
	_ = *i             // ERROR cannot indirect i
	_ = <-send         // ERROR cannot receive from send-only channel
	_ = i.(int)        // ERROR is not an interface
	_ = [2]int{}[2]    // ERROR index 2 out of bounds [0:2]
	_ = [2]int{}[:]    // ERROR cannot slice unaddressable value
	_ = s[2:1]         // ERROR invalid slice indices: 1 < 2
	_ = f / 0
}
