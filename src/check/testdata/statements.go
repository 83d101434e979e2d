package p

type point struct{ x int }

func variables(m map[int]point, e any) (result int) {
	written := 1 // ERROR declared and not used: written
	written = 2
	a, ok := m[0]
	a, ok := m[1] // ERROR no new variables on left side of :=
	_, _ = a, ok
	b, c := 1              // ERROR assignment mismatch: 2 variables but 1 value
	m[0].x = 1             // ERROR cannot assign to struct field m[0].x in map
	switch v := e.(type) { // ERROR declared and not used
	case int, nil:
	case int: // ERROR duplicate case int in type switch
	}
	_, _ = b, c
	switch result {
	case 1, 2 - 1: // ERROR duplicate case 2 - 1
	}
	if result := 1; result > 0 {
		return // ERROR result parameter result not in scope at return
	}
	return 1, 2 // ERROR too many return values
}

func loops(pairs func(func(int, string) bool), wrong func(func())) {
	for i, s := range pairs {
		_, _ = i+1, s+""
	}
	for range wrong { // ERROR yield func does not return bool
	}
	for _, i := range 3 { // ERROR permits only one iteration variable
	}
	for range 1.5 { // ERROR cannot range over 1.5
	}
}

func endless() int {
	for {
		switch {
		default:
			break
		}
	}
}

func leaves() int {
outer:
	for {
		select {
		default:
			break outer
		}
	}
} // ERROR missing return

func shadowedPanic(panic func(int)) int {
	panic(1)
} // ERROR missing return

func unusedAfterAnError() {
	var typed int = // ERROR declared and not used
	""              // ERROR cannot use ""
	short :=        // ERROR declared and not used
	missing         // ERROR undefined: missing
}
