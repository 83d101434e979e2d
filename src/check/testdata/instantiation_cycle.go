package p

func same[T any]() { same[T]() }

func grow[T any]() { relay[T]() } // ERROR instantiation cycle

func relay[T any]() { grow[*T]() }
