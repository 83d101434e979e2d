// A distributor for ThinLTO that runs each job in a new directory, with only its declared inputs.
// It writes the number of generated objects to the file "made", beside itself.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

type job struct{ Args, Inputs, Outputs []string }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// run returns how many objects the job made.
func run(common, own job) int {
	worker := must(os.MkdirTemp(".", "worker"))
	for _, input := range common.Inputs {
		check(os.Link(input, filepath.Join(worker, input)))
	}
	args := slices.Concat(common.Args, own.Args)
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Stderr = worker, os.Stderr
	check(command.Run())
	output := must(os.ReadFile(filepath.Join(worker, own.Outputs[0])))
	if os.Getenv("FAULT") == "truncates" {
		output = output[:len(output)/2]
	}
	check(os.WriteFile(own.Outputs[0], output, 0o666))
	return bytes.Count(output, []byte("llvmcache-"))
}

func main() {
	var all struct {
		Common job
		Jobs   []job
	}
	check(json.Unmarshal(must(os.ReadFile(os.Args[len(os.Args)-1])), &all))
	made := 0
	for _, own := range all.Jobs {
		made += run(all.Common, own)
	}
	check(os.WriteFile(filepath.Join(filepath.Dir(must(os.Executable())), "made"), fmt.Appendln(nil, made), 0o666))
	fmt.Println("ran", len(all.Jobs), "jobs")
}
