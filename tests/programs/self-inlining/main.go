// Small recursive functions keep their results, their frames and their pointers when they are inlined into themselves.
package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type tree struct {
	left, right *tree
	value       int
}

func build(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{build(depth - 1), build(depth - 1), depth}
}

func (t *tree) measure() (sum, height int) {
	if t == nil {
		return 0, 0
	}
	leftSum, leftHeight := t.left.measure()
	rightSum, rightHeight := t.right.measure()
	return leftSum + rightSum + t.value, 1 + max(leftHeight, rightHeight)
}

func paths(steps int) (count int) {
	if steps == 0 {
		return 1
	}
	for step := 1; step <= min(steps, 3); step++ {
		count += paths(steps - step)
	}
	return count
}

// Each call has its own copy of the array.
func mix(digits [4]int, depth int) int {
	if depth == 0 {
		return digits[1]
	}
	digits[depth%4] += depth
	return mix(digits, depth-1) + mix(digits, depth/2) + digits[depth%4]
}

func descend(depth, divisor int) int {
	if depth == 0 {
		return 1 / divisor
	}
	if depth%3 == 0 {
		return descend(depth-1, divisor) + 1
	}
	return descend(depth-1, divisor) * 2
}

func showFailure(depth int) {
	defer func() {
		stack := make([]uintptr, 32)
		frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack)])
		for frame, more := frames.Next(); more; frame, more = frames.Next() {
			if frame.Function == "main.descend" {
				fmt.Print(frame.Line, " ")
			}
		}
		fmt.Println(recover())
	}()
	descend(depth, 0)
}

func main() {
	debug.SetGCPercent(5)
	for _, depth := range []int{0, 1, 2, 3, 17} {
		sum, height := build(depth).measure()
		fmt.Println(sum, height, paths(depth), mix([4]int{1, 2, 3, 4}, depth), descend(depth, 1))
	}
	for depth := range 7 {
		showFailure(depth)
	}
}
