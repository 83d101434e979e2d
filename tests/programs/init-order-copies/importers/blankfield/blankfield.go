package blankfield

import _ "example.com/m/values/blankfield"

func init() { println("blankfield") }
