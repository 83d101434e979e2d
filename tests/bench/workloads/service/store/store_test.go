package store

import "testing"

func TestPut(t *testing.T) {
	s := New()
	s.Put("a", Note{})
	if keys := s.Keys(); len(keys) != 1 {
		t.Fatal(keys)
	}
}
