package blankchannel

var _ = make(chan int)
