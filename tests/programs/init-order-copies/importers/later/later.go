package later

import _ "example.com/m/values/later"

func init() { println("later") }
