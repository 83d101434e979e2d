// A parser and an emitter that work through reflection.
package main

import (
	"fmt"
	"hash/crc32"

	"gopkg.in/yaml.v3"

	"pinned/sample"
)

func main() {
	orders := sample.Orders(300)
	var text []byte
	for range 30 {
		text = sample.Must(yaml.Marshal(orders))
		orders = nil
		sample.Check(yaml.Unmarshal(text, &orders))
	}
	fmt.Println(len(orders), crc32.ChecksumIEEE(text))
}
