package abi

const (
	IntParamRegisters    = 6
	FloatParamRegisters  = 8
	IntResultRegisters   = 3
	FloatResultRegisters = 2
)
