package text

import _ "example.com/m/values/text"

func init() { println("text") }
