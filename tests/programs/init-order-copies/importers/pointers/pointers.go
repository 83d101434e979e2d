package pointers

import _ "example.com/m/values/pointers"

func init() { println("pointers") }
