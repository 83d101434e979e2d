package e

import _ "example.com/m/v"

func init() { println("e") }
