// Random documents, whole and damaged, are checked, decoded, skipped and streamed. Each line sums up a group of them.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

var (
	scalars = strings.Fields(`true false null 0 -0 12 -3.25 1e9 2E-3 0.5e+1 "" "a" "sixteen-letters!" "é世" "\"\\\/\b\f\n\r\t"
		"\u00e9\uD83D\uDE00" "long-enough-\n-for-several-words" [] {}`)
	spaces = []string{"", "", "", " ", "\n", "\t\r "}
	random *rand.Rand
)

const damage = "{}[]\",:\\ -+.0eEutfn/gG\x00\x1f\x7f\x80\xa2\xdc\xff"

func pick(among []string) string { return among[random.IntN(len(among))] }

func document(depth int) string {
	kind := random.IntN(3)
	if depth == 0 || kind == 0 {
		return pick(spaces) + pick(scalars) + pick(spaces)
	}
	parts := make([]string, random.IntN(4))
	for i := range parts {
		if parts[i] = document(depth - 1); kind == 1 {
			parts[i] = pick(spaces) + pick([]string{`"Raw"`, `"Number"`, `"other"`}) + pick(spaces) + ":" + parts[i]
		}
	}
	return "{["[kind-1:kind] + strings.Join(parts, ",") + pick(spaces) + "}]"[kind-1:kind]
}

func damaged(data []byte) []byte {
	switch at := random.IntN(len(data)); random.IntN(6) {
	case 0:
		return data[:at]
	case 1:
		return append(data[:at], data[at+1:]...)
	case 2, 3:
		data[at] = damage[random.IntN(len(damage))]
	}
	return data
}

func show(sum io.Writer, value any, err error) {
	if wrong, ok := errors.AsType[*json.SyntaxError](err); ok {
		fmt.Fprint(sum, wrong.Offset)
	}
	fmt.Fprintln(sum, value, err)
}

func read(sum io.Writer, data []byte) {
	var whole any
	var some struct {
		Raw    json.RawMessage
		Number int
	}
	fmt.Fprint(sum, json.Valid(data))
	err := json.Unmarshal(data, &whole)
	show(sum, whole, err)
	err = json.Unmarshal(data, &some)
	show(sum, some, err)
	stream := json.NewDecoder(io.MultiReader(bytes.NewReader(append([]byte("[] {} "), data...)), bytes.NewReader(data)))
	for err = nil; err == nil; {
		err = stream.Decode(&whole)
		show(sum, []any{whole, stream.InputOffset()}, err)
	}
}

func main() {
	groups := 8
	if len(os.Args) > 1 {
		groups, _ = strconv.Atoi(os.Args[1])
	}
	for group := range groups {
		random = rand.New(rand.NewPCG(uint64(group), 1))
		sum := fnv.New64a()
		for range 3000 {
			read(sum, damaged([]byte(document(3))))
		}
		fmt.Printf("%x\n", sum.Sum64())
	}
	sum := fnv.New64a()
	for _, depth := range []int{61, 62, 63, 64, 65, 9999, 10000} {
		read(sum, []byte(`{"other":`+strings.Repeat("[", depth)+"1"+strings.Repeat("]", depth)+`,"Number":7}`))
		read(sum, []byte(strings.Repeat(`{"other":`, depth)+"1"+strings.Repeat("}", depth-1)+"]"))
	}
	fmt.Printf("%x\n", sum.Sum64())
}
