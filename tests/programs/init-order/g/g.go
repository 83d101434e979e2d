package g

func init() { println("g") }
