// A compressor, at three levels.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"pinned/sample"
)

func main() {
	plain, decoder := sample.Must(json.Marshal(sample.Orders(10000))), sample.Must(zstd.NewReader(nil))
	for _, level := range []zstd.EncoderLevel{zstd.SpeedFastest, zstd.SpeedDefault, zstd.SpeedBetterCompression} {
		encoder := sample.Must(zstd.NewWriter(nil, zstd.WithEncoderLevel(level)))
		var packed, unpacked []byte
		for range 10 {
			packed = encoder.EncodeAll(plain, packed[:0])
			unpacked = sample.Must(decoder.DecodeAll(packed, unpacked[:0]))
		}
		fmt.Println(level, len(packed), bytes.Equal(plain, unpacked))
	}
}
