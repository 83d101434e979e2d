// Each package in values copies or drops a value. Its importer comes before the marker if gc does that at compile time.
package main

import (
	_ "example.com/m/importers/argument"
	_ "example.com/m/importers/blankchannel"
	_ "example.com/m/importers/blankelement"
	_ "example.com/m/importers/blankfield"
	_ "example.com/m/importers/block"
	_ "example.com/m/importers/boxed"
	_ "example.com/m/importers/closure"
	_ "example.com/m/importers/folded"
	_ "example.com/m/importers/later"
	_ "example.com/m/importers/pointers"
	_ "example.com/m/importers/text"
	_ "example.com/m/importers/unset"
	_ "example.com/m/marker"
	"example.com/m/values/argument"
	"example.com/m/values/block"
	"example.com/m/values/later"
)

func main() { println(argument.V, block.V[3], later.V) }
