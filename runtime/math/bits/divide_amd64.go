package bits

// The quotient fits.
func divide(hi, lo, y uint64) (quo, rem uint64)
