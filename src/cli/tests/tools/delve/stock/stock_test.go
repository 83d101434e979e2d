package stock

import "testing"

func TestDouble(t *testing.T) {
	got := Double(21)
	if got != 42 {
		t.Errorf("got %d", got)
	}
}
