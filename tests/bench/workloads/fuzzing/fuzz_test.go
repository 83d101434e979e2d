package fuzzing

import (
	"encoding/binary"
	"encoding/json"
	"testing"
)

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"name": "gantry", "sizes": [1, 2.5e3, null], "nested": {"done": true}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var value any
		_ = json.Unmarshal(text, &value)
	})
}

func FuzzHeader(f *testing.F) {
	f.Add(make([]byte, 16))
	f.Fuzz(func(t *testing.T, header []byte) {
		if len(header) < 12 || binary.BigEndian.Uint32(header) != 0x89504e47 {
			return
		}
		if binary.LittleEndian.Uint64(header[4:]) == 0x5f3c91d27be04a68 {
			t.Fatal("reached")
		}
	})
}
