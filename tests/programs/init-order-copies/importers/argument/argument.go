package argument

import _ "example.com/m/values/argument"

func init() { println("argument") }
