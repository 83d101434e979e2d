package word

const Text = "ping"

func Twice(text string) string { return text + " " + text }
