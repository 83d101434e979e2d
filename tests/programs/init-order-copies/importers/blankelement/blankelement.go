package blankelement

import _ "example.com/m/values/blankelement"

func init() { println("blankelement") }
