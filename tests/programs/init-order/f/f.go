package f

import _ "example.com/m/u"

func init() { println("f") }
