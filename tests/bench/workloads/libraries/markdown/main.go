// A parser that builds a tree of interfaces, and renders it.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"pinned/sample"
)

func main() {
	var source, page bytes.Buffer
	for range 400 {
		fmt.Fprintf(&source, "## %s\n\n%s *%s* and **%s**.\n", sample.Word(), sample.Sentence(), sample.Word(), sample.Word())
		fmt.Fprintf(&source, "[%s](/%s) `%s` & %s\n\n", sample.Word(), sample.Word(), sample.Word(), sample.Sentence())
		fmt.Fprintf(&source, "- %s\n- %s\n  1. ~~%s~~\n\n", sample.Sentence(), sample.Sentence(), sample.Word())
		fmt.Fprintf(&source, "| a | b |\n|---|--:|\n| %s | %d |\n\n", sample.Word(), sample.Below(1000))
		fmt.Fprintf(&source, "> %s\n\n```\n%s\n```\n\n", sample.Sentence(), sample.Sentence())
	}
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM))
	for range 60 {
		page.Reset()
		sample.Check(converter.Convert(source.Bytes(), &page))
	}
	fmt.Println(page.Len(), crc32.ChecksumIEEE(page.Bytes()))
}
