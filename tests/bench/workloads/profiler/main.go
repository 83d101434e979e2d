// Command profiler links all of pprof. Without arguments it only calls the functions that the benchmark edits.
package main

import (
	"fmt"
	"os"

	"github.com/google/pprof/driver"
	"github.com/google/pprof/profile"
	"github.com/ianlancetaylor/demangle"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Println(driver.PProf(&driver.Options{}))
	}
	fmt.Println(profile.ParseData(nil))
	fmt.Println(demangle.ToString("_Z1fv"))
}
