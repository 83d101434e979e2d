package b

import _ "example.com/m/y"

func init() { println("b") }
