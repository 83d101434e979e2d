package block

import _ "example.com/m/values/block"

func init() { println("block") }
