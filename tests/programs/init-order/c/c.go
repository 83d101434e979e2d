package c

import _ "example.com/m/x"

func init() { println("c") }
