// Which calls are deferred depends on the path taken, also where a goto enters a loop or the loop is a function.
package main

func deferredThenEntered(deferred bool, n int) {
	if deferred {
		defer println("deferred")
		goto step
	}
test:
	if n > 2 {
		return
	}
step:
	n++
	goto test
}

func enteredPastDefer(skipped bool, n int) {
	if skipped {
		goto step
	}
	defer println("not skipped")
test:
	if n > 2 {
		return
	}
step:
	n++
	goto test
}

func once(yield func() bool) { yield() }

func recoveredFromLoop() {
	defer func() {
		for range once {
			defer recover()
		}
	}()
	panic(1)
}

func main() {
	defer println("main")
	for _, choice := range []bool{true, false} {
		deferredThenEntered(choice, 0)
		enteredPastDefer(choice, 0)
		println(choice)
	}
	recoveredFromLoop()
}
