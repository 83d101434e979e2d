// A source patch of cmd/cgo, so that an edit of Go code neither runs the C compiler nor changes any C.

package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//gantry:rename (*Package).Translate translateNames

// Upstream's prefix of C symbols depends on the Go text.
func (p *Package) Translate(f *File) {
	cPrefix = fmt.Sprintf("_%.6x", sha256.Sum256([]byte(*importPath)))
	p.translateNames(f)
}

// A probe is one run of the C compiler: a hash of the question, and what it gave.
type probe [5][]byte

const (
	question = iota
	standardOutput
	standardError
	objectFile
	failure
)

// gantry supplies the probes of the last run as long as the headers are the same.
var knownProbes = sync.OnceValue(func() map[string]probe {
	known := map[string]probe{}
	for rest, _ := os.ReadFile(filepath.Join(*objDir, "known.probes")); len(rest) > 0; {
		var next probe
		for part := range next {
			end := 4 + binary.LittleEndian.Uint32(rest)
			next[part], rest = rest[4:end], rest[end:]
		}
		known[string(next[question])] = next
	}
	return known
})

//gantry:rename run runCompiler

func run(input []byte, words []string) (stdout, stderr []byte, ok bool) {
	object, hash := "", sha256.New()
	for _, word := range words {
		if strings.HasPrefix(word, "-o"+filepath.Clean(*objDir)) {
			object = word[len("-o"):]
		} else {
			fmt.Fprintf(hash, "%q", word)
		}
	}
	hash.Write(input)
	key := hash.Sum(nil)

	answer, isKnown := knownProbes()[string(key)]
	if !isKnown {
		answer = ask(key, input, words, object)
	} else if len(answer[objectFile]) > 0 {
		mustSucceed(os.WriteFile(object, answer[objectFile], 0o666))
	}
	answer.record()
	return answer[standardOutput], answer[standardError], len(answer[failure]) == 0
}

func ask(key, input []byte, words []string, object string) probe {
	// Each file's first probe only preprocesses, and reads all the headers that its others do.
	if object == "" {
		rule := filepath.Join(*objDir, fmt.Sprintf("%x.d", key))
		words = slices.Insert(slices.Clone(words), len(words)-1, "-MD", "-MT", "probe", "-MF", rule)
	}
	stdout, stderr, ok := runCompiler(input, words)
	answer := probe{question: key, standardOutput: stdout, standardError: stderr}
	answer[objectFile], _ = os.ReadFile(object)
	if !ok {
		answer[failure] = []byte{1}
	}
	return answer
}

var recording sync.Mutex

func (p probe) record() {
	var encoded []byte
	for _, part := range p {
		encoded = append(binary.LittleEndian.AppendUint32(encoded, uint32(len(part))), part...)
	}
	recording.Lock()
	defer recording.Unlock()
	file, err := os.OpenFile(filepath.Join(*objDir, "used.probes"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	mustSucceed(err)
	_, err = file.Write(encoded)
	mustSucceed(err)
	mustSucceed(file.Close())
}

func mustSucceed(err error) {
	if err != nil {
		fatalf("%s", err)
	}
}
