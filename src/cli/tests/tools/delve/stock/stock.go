// Package stock has types that the main package's variables lead to.
package stock

type Grade int

const (
	Poor Grade = iota
	Fair
	Fine
)

type Place struct{ Row, Shelf int32 }

type Item struct {
	Place
	Name  string
	Price float64
	Grade Grade
	Tags  []string
	Next  *Item
}

func (item *Item) String() string {
	return item.Name
}

func Double(n int) int {
	return n * 2
}
