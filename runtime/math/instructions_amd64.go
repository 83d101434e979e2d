package math

func hardwareFMA(x, y, z float64) float64
