package unset

import _ "example.com/m/values/unset"

func init() { println("unset") }
