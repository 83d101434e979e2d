package marker

func init() { println("marker") }
