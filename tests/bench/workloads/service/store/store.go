// Package store keeps notes in memory.
package store

import (
	"maps"
	"slices"
	"sync"
)

const LongestText = 1000

type Note struct {
	Text string
}

type Store struct {
	lock  sync.Mutex
	notes map[string]Note
}

func New() *Store {
	return &Store{notes: map[string]Note{}}
}

func (s *Store) Put(key string, note Note, unused ...int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.notes[key] = note
}

func (s *Store) Keys() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Sorted(maps.Keys(s.notes))
}
