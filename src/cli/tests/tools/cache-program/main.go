package main

import "example.com/shared/word"

func main() {
	println(word.Twice(word.Text))
}
