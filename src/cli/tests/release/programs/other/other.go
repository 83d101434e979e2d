package other

type Secret struct{}

func (Secret) reveal() string { return "DEAD:other.reveal" }
