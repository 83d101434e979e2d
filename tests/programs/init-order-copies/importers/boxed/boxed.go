package boxed

import _ "example.com/m/values/boxed"

func init() { println("boxed") }
