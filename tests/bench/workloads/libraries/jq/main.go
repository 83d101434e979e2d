// An interpreter with a backtracking stack machine.
package main

import (
	"encoding/json"
	"fmt"

	"github.com/itchyny/gojq"

	"pinned/sample"
)

const query = `map(select(.paid) | {channel: .labels.channel, total: ([.lines[] | .count * .price] | add),
	words: (.note | split(" ") | unique | length)})
	| group_by(.channel) | map({(.[0].channel): [(map(.total) | add | floor), (map(.words) | max)]}) | add`

func main() {
	var input, result any
	sample.Check(json.Unmarshal(sample.Must(json.Marshal(sample.Orders(4000))), &input))
	code := sample.Must(gojq.Compile(sample.Must(gojq.Parse(query))))
	for range 30 {
		result, _ = code.Run(input).Next()
	}
	fmt.Println(result)
}
