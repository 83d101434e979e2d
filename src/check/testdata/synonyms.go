package p

// Messages use the names that the file uses.

func f(text string, r rune, value interface{}) {
	var _ bool = text[0] // ERROR (value of type byte)
	var _ bool = r       // ERROR (variable of type rune)
	var _ bool = value   // ERROR (variable of type interface{})
	_ = []missing        // ERROR undefined: missing
}
