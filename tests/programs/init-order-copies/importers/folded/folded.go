package folded

import _ "example.com/m/values/folded"

func init() { println("folded") }
