package math

const useFMA = true

func hardwareFMA(x, y, z float64) float64
