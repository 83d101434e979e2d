// Random expressions search random texts often enough to get automata. Each line sums up what a group of them found.
package main

import (
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
)

var (
	atoms = strings.Fields(`a b c ab abc k s é 世 . (?s:.) \n \x20 [ab] [^a] [a-c] \w \W \d \s \pL [é-世] \x{fffd}
		(?i:k) (?i:s) (?i:É) ^ $ (?m:^) (?m:$) \b \B \A \z (?:) [^\x00-\x{10ffff}]`)
	repeats = strings.Fields(`* + ? *? +? ?? {2} {1,3} {0,2}? {9}`)
	pieces  = []string{"a", "a", "a", "b", "b", "c", "abc", "k", "K", "K", "ſ", "1", "_", " ", "\n", "é", "É", "世", "\xff", "\xe4\xb8"}
	random  *rand.Rand
)

func pick(among []string) string { return among[random.IntN(len(among))] }

func expression(depth int) string {
	if depth == 0 {
		return pick(atoms)
	}
	switch first := expression(random.IntN(depth)); random.IntN(7) {
	case 0:
		return "(?:" + first + "|" + expression(depth-1) + ")"
	case 1:
		return "(" + first + ")"
	case 2, 3:
		return "(?:" + first + ")" + pick(repeats)
	default:
		return first + expression(depth-1)
	}
}

func text(most int, among []string) string {
	var made strings.Builder
	for range random.IntN(most) {
		made.WriteString(pick(among))
	}
	return made.String()
}

func search(sum io.Writer, re *regexp.Regexp, text string) {
	fmt.Fprintln(sum, re.MatchString(text), re.FindIndex([]byte(text)), re.FindAllStringIndex(text, -1))
	fmt.Fprintln(sum, re.FindAllSubmatchIndex([]byte(text), 3), re.ReplaceAllString(text, "<>"))
}

func main() {
	groups := 8
	if len(os.Args) > 1 {
		groups, _ = strconv.Atoi(os.Args[1])
	}
	for group := range groups {
		random = rand.New(rand.NewPCG(uint64(group), 1))
		sum := fnv.New64a()
		for range 60 {
			re := regexp.MustCompile(pick([]string{"", "", "", "^"}) + expression(5) + pick([]string{"", "", "", "$"}))
			if random.IntN(8) == 0 {
				re.Longest()
			}
			re.MatchString(strings.Repeat("-", 20000))
			for range 30 {
				search(sum, re, text(1<<random.IntN(7), pieces[:3+random.IntN(len(pieces)-2)]))
			}
		}
		fmt.Printf("%x\n", sum.Sum64())
	}

	// These have more states than an automaton holds, and together more than are kept.
	random = rand.New(rand.NewPCG(1, 2))
	sum, long := fnv.New64a(), text(400000, []string{"a", "b"})+"c"
	for count := 12; count < 24; count++ {
		fmt.Fprintln(sum, regexp.MustCompile(fmt.Sprintf("a[ab]{%d}c", count)).FindStringIndex(long[len(long)*3/4:]))
	}
	fmt.Printf("%x\n", sum.Sum64())
}
