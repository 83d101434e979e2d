package shapes

type Point struct{}
