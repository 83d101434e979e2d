package main

// show element
func element(s []int32, i int) int32 { return s[i] }

// show quotient
func quotient(x, y int) int { return x / y }

type node struct{ next *node }

// show link
func link(from, to *node) { from.next = to }

func main() {}
