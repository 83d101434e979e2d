package closure

import _ "example.com/m/values/closure"

func init() { println("closure") }
