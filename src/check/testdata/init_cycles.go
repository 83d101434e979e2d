package p

var direct int = direct // ERROR initialization cycle: direct refers to itself

var viaFunction = read() // ERROR initialization cycle for viaFunction

func read() int { return viaFunction }

var viaLiteral = func() { viaLiteral() } // ERROR initialization cycle

const first = second // ERROR initialization cycle for first
const second = first

func ping() { pong() }
func pong() { ping() }

var fine = ping
