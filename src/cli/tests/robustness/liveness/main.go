// Each case holds an object in one kind of place, and prints whether it was freed too early or kept too long.
package main

import (
	"reflect"
	"runtime"
	"unsafe"
	"weak"
)

type object struct {
	value int
	_     [7]*int
}

type holder struct{ object *object }

type block struct {
	numbers [3]int
	objects [3]*object
}

var (
	current string
	watched weak.Pointer[object]
	sum     int
	truth   = true
)

//go:noinline
func fresh() *object {
	made := &object{value: 42}
	watched = weak.Make(made)
	return made
}

//go:noinline
func isFreed() bool {
	runtime.GC()
	return watched.Value() == nil
}

//go:noinline
func needed() {
	if isFreed() {
		println("freed early:", current)
	}
}

//go:noinline
func dead() {
	if !isFreed() {
		println("kept late:", current)
	}
}

//go:noinline
func use(o *object) {
	if o.value != 42 {
		println("freed early:", current)
	}
}

//go:noinline
func number() int { return sum }

//go:noinline
func inRegister() {
	o := fresh()
	needed()
	use(o)
	dead()
}

//go:noinline
func spilled() {
	o := fresh()
	a, b, c, d, e, f := number(), number(), number(), number(), number(), number()
	for range 2 {
		needed()
		sum += a ^ b ^ c ^ d ^ e ^ f
	}
	use(o)
	dead()
}

//go:noinline
func overwritten() {
	var b block
	b.objects[number()&1] = fresh()
	needed()
	use(b.objects[number()&1])
	dead()
	b = block{}
	touch(&b)
}

//go:noinline
func touch(*block) {}

//go:noinline
func inCallersVariable() {
	h := holder{fresh()}
	throughTwoPointers(&[]*holder{&h})
	dead()
}

//go:noinline
func throughTwoPointers(holders *[]*holder) {
	needed()
	use((*holders)[0].object)
	dead()
}

var nobody holder

//go:noinline
func pointedToOnOnePath() {
	h := holder{fresh()}
	chosen := &h
	if truth {
		chosen = &nobody
	}
	dead()
	runtime.KeepAlive(chosen)
}

//go:noinline
func inLargeArray() {
	var objects [500]*object
	objects[number()&255] = fresh()
	needed()
	use(objects[number()&255])
	dead()
}

// An optimiser would rather keep only the address of rows[-1000].
//
//go:noinline
func behindShiftedIndex() {
	type table struct {
		object
		rows [8][3]int
	}
	made := &table{}
	watched = weak.Make(&made.object)
	sumShifted(&made.rows[0], 1004+number())
	dead()
}

//go:noinline
func sumShifted(rows *[3]int, end int) {
	for i := 1000; i < end; i++ {
		needed()
		sum += (*[3]int)(unsafe.Add(unsafe.Pointer(rows), (i-1000)*24))[0]
	}
}

//go:noinline
func inLocalMap() {
	objects := map[int]*object{1: fresh()}
	for _, o := range objects {
		needed()
		use(o)
	}
	dead()
}

//go:noinline
func asStackArgument() { eighthArgument(1, 2, 3, 4, 5, 6, 7, fresh()) }

//go:noinline
func eighthArgument(_, _, _, _, _, _, _ int, o *object) {
	needed()
	use(o)
	dead()
}

// The ninth float keeps the arguments from being pushed, so this call has a map.
//
//go:noinline
func asAddressedArgument() {
	n := number()
	f := float64(n)
	addressedArgument(n, n, n, n, n, n, fresh(), f, f, f, f, f, f, f, f, f+1)
	dead()
}

// An optimiser would like to leave o where the caller put it, outside this frame.
//
//go:noinline
func addressedArgument(a, b, c, d, e, f int, o *object, g, h, i, j, k, l, m, n, p float64) {
	sum = (a + b + c + d + e + f + int(g+h+i+j+k+l+m+n+p)) &^ 1
	throughPointer(&o)
}

//go:noinline
func throughPointer(p **object) {
	needed()
	use(*p)
}

//go:noinline
func inDeferredCall() {
	defer dead()
	o := fresh()
	defer func() { use(o) }()
	needed()
	panicAndRecover()
}

//go:noinline
func panicAndRecover() {
	defer func() { recover() }()
	defer needed()
	panic(1)
}

//go:noinline
func inPanicValue() {
	defer func() { use(recover().(*object)) }()
	defer needed()
	panic(fresh())
}

//go:noinline
func recoveredResult() (o *object) {
	defer func() { recover() }()
	defer needed()
	o = fresh()
	panic(1)
}

//go:noinline
func inSwitch() {
	o := fresh()
	needed()
	switch number() & 7 {
	case 0:
		use(o)
	case 1, 3:
		sum += 8
	case 2, 5:
		sum += 16
	case 4, 6:
		sum += 24
	}
	dead()
}

//go:noinline
func descend(depth int, h *holder) {
	if depth == 0 {
		needed()
		use(h.object)
		dead()
		return
	}
	descend(depth-1, h)
	sum &= 0
}

//go:noinline
func inBlockedSend() {
	blocks, steps := make(chan block), make(chan bool)
	go func() {
		sent := block{objects: [3]*object{fresh()}}
		steps <- true
		select {
		case blocks <- sent:
		case <-steps:
		}
		close(steps)
	}()
	<-steps
	needed()
	needed()
	use((<-blocks).objects[0])
	<-steps
}

//go:noinline
func throughReflection() {
	check := func(o *object) *object {
		needed()
		return o
	}
	made := reflect.MakeFunc(reflect.TypeOf(check), reflect.ValueOf(check).Call).Interface().(func(*object) *object)
	use(made(fresh()))
	dead()
}

//go:noinline
func freshSlice() ([]*object, error) { return []*object{fresh()}, nil }

// Results that do not fit in registers come through a slot, which later calls share.
//
//go:noinline
func inResultSlot() {
	for range 2 {
		objects, _ := freshSlice()
		needed()
		use(objects[0])
		dead()
	}
}

type large struct{ objects [200]*object }

//go:noinline
func freshLarge() (made large) {
	made.objects[100] = fresh()
	return made
}

//go:noinline
func useLarge(l large) { use(l.objects[100]) }

// A long slot is filled by a call, which looks like a use of what the last round left there.
//
//go:noinline
func inLargeSlots() {
	queue := make(chan large, 1)
	for range 2 {
		result := freshLarge()
		needed()
		useLarge(result)
		useLarge(result)
		dead()
		queue <- freshLarge()
		useLarge(<-queue)
		dead()
		var variable large
		variable.objects[number()%1+100] = fresh()
		needed()
		use(variable.objects[100])
		dead()
	}
}

// The load is needed on one path only, so an optimiser would like to move it below the call.
//
//go:noinline
func loadedBeforeCall() {
	value := fresh().value
	dead()
	if truth && value != 42 {
		println("freed early:", current)
	}
}

//go:noinline
func zeroAfterCollection() uintptr {
	needed()
	return 0
}

//go:noinline
func heldAsInteger() {
	o := fresh()
	use((*object)(unsafe.Pointer(uintptr(unsafe.Pointer(o)) + zeroAfterCollection())))
	dead()
}

type checker interface{ check() }

func (h holder) check() {
	needed()
	use(h.object)
}

//go:noinline
func checkBoth(c checker, o *object) {
	c.check()
	needed()
	use(o)
	dead()
}

// The plan guesses the method, which is then inlined.
//
//go:noinline
func acrossGuessedCall() {
	o := fresh()
	checkBoth(holder{o}, o)
}

//go:noinline
func beforeFailedCheck() {
	o := fresh()
	defer func() {
		dead()
		recover()
	}()
	needed()
	use(o)
	sum += nobody.object.value
}

// The list of deferred calls points into this frame, whose spills must not count as part of what it points to.
//
//go:noinline
func spilledBesideDefer() {
	var last *object
	if truth {
		defer func() { last, lastSeen = lastSeen, last }()
	}
	a, b, c, d, e, f, g := nth(0), nth(1), nth(2), nth(3), nth(4), nth(5), nth(6)
	needed()
	use(a)
	use(b)
	use(c)
	use(d)
	use(e)
	use(f)
	use(g)
	dead()
}

//go:noinline
func nth(index int) *object {
	if index == spillToWatch {
		return fresh()
	}
	return &object{value: 42}
}

var (
	lastSeen     *object
	spillToWatch int
)

func everySpillBesideDefer() {
	for spillToWatch = range 7 {
		spilledBesideDefer()
	}
}

func main() {
	for _, each := range []struct {
		name string
		run  func()
	}{
		{"register", inRegister},
		{"spill", spilled},
		{"overwritten variable", overwritten},
		{"caller's variable", inCallersVariable},
		{"variable on one path", pointedToOnOnePath},
		{"large array", inLargeArray},
		{"shifted index", behindShiftedIndex},
		{"local map", inLocalMap},
		{"stack argument", asStackArgument},
		{"argument whose address is taken", asAddressedArgument},
		{"deferred call", inDeferredCall},
		{"panic value", inPanicValue},
		{"recovered result", func() { use(recoveredResult()) }},
		{"switch", inSwitch},
		{"other stack segment", func() { descend(100_000, &holder{fresh()}) }},
		{"blocked send", inBlockedSend},
		{"result slot", inResultSlot},
		{"large slots", inLargeSlots},
		{"reflection", throughReflection},
		{"early load", loadedBeforeCall},
		{"integer", heldAsInteger},
		{"guessed call", acrossGuessedCall},
		{"failed check", beforeFailedCheck},
		{"spill beside a defer", everySpillBesideDefer},
	} {
		current, watched, sum = each.name, weak.Pointer[object]{}, 0
		each.run()
		dead()
	}
	println("done")
}
