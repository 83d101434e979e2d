package abi

const (
	IntParamRegisters    = 8
	FloatParamRegisters  = 8
	IntResultRegisters   = 8
	FloatResultRegisters = 8
)
