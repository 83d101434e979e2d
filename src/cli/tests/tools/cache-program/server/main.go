// A cache program that keeps its entries in a directory. Its second argument names a way to misbehave.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

type request struct {
	ID, BodySize       int64
	Command            string
	ActionID, OutputID []byte
}

type response struct {
	ID            int64
	Err           string   `json:",omitempty"`
	KnownCommands []string `json:",omitempty"`
	Miss          bool     `json:",omitempty"`
	OutputID      []byte   `json:",omitempty"`
	Size          int      `json:",omitempty"`
	DiskPath      string   `json:",omitempty"`
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get(directory, path, fault string) response {
	body, err := os.ReadFile(path)
	if err != nil {
		return response{Miss: true}
	}
	switch fault {
	case "flips":
		body[len(body)/2] ^= 1
	case "truncates":
		body = body[:len(body)/2]
	case "mixes":
		body, err = os.ReadFile(filepath.Join(directory, "last"))
		must(err)
	case "loses":
		return response{Size: len(body), DiskPath: path + ".lost"}
	}
	must(os.WriteFile(path+".served", body, 0o666))
	sum := sha256.Sum256(body)
	return response{OutputID: sum[:], Size: len(body), DiskPath: path + ".served"}
}

func main() {
	directory, fault := os.Args[1], os.Args[2]
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	must(out.Encode(response{KnownCommands: []string{"get", "put", "close"}}))
	for count := 0; ; count++ {
		var asked request
		var body []byte
		if in.Decode(&asked) != nil || asked.BodySize > 0 && in.Decode(&body) != nil {
			return
		}
		var answer response
		path := filepath.Join(directory, hex.EncodeToString(asked.ActionID))
		switch {
		case count == 5 && fault == "dies":
			os.Exit(3)
		case count == 5 && fault == "babbles":
			fmt.Println("hello")
		case count == 5 && fault == "refuses":
			answer.Err = "no access"
		case asked.Command == "get":
			answer = get(directory, path, fault)
		case asked.Command == "put":
			if sum := sha256.Sum256(body); !bytes.Equal(sum[:], asked.OutputID) || len(body) != int(asked.BodySize) {
				answer.Err = "the body does not match its request"
			} else if fault == "none" {
				must(os.WriteFile(path, body, 0o666))
				must(os.WriteFile(filepath.Join(directory, "last"), body, 0o666))
			}
			answer.DiskPath = path
		case asked.Command == "close":
			must(os.WriteFile(filepath.Join(directory, "closed"), nil, 0o666))
		}
		answer.ID = asked.ID
		must(out.Encode(answer))
	}
}
