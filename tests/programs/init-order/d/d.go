package d

import _ "example.com/m/w"

func init() { println("d") }
