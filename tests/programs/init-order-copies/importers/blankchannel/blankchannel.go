package blankchannel

import _ "example.com/m/values/blankchannel"

func init() { println("blankchannel") }
