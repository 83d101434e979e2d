// A binary encoder, with structs and with values of any type.
package main

import (
	"fmt"
	"hash/crc32"

	"github.com/fxamacker/cbor/v2"

	"pinned/sample"
)

func main() {
	orders, mode := sample.Orders(1000), sample.Must(cbor.CanonicalEncOptions().EncMode())
	var data []byte
	for range 70 {
		var loose any
		sample.Check(cbor.Unmarshal(sample.Must(mode.Marshal(orders)), &loose))
		data, orders = sample.Must(mode.Marshal(loose)), nil
		sample.Check(cbor.Unmarshal(data, &orders))
	}
	fmt.Println(len(orders), crc32.ChecksumIEEE(data))
}
