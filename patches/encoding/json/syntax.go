//go:build !goexperiment.jsonv2

package json

import (
	"internal/byteorder"
	"math/bits"
)

// These find the end of what starts at an offset, a word at a time within strings. Each returns doubtful for text that
// is wrong, cut short or deeply nested, and leaves the verdict on it to upstream's scanner.

const doubtful = -1

func endOfValue(data []byte, at int) int {
	// Below a leading 1, a bit for each open array or object. It is set for an object.
	open := uint64(1)
	for {
		if open&1 == 1 && open > 1 {
			at = endOfKey(data, at)
		}
		var first byte
		switch first, at = nextToken(data, at); first {
		case '{', '[':
			if second, after := nextToken(data, at+1); second == closer(first == '{') {
				at = after + 1
				break
			}
			if open>>63 != 0 {
				return doubtful
			}
			if open, at = open<<1, at+1; first == '{' {
				open |= 1
			}
			continue
		case '"':
			at = endOfString(data, at)
		case 't':
			at = endOfWord(data, at, "true")
		case 'f':
			at = endOfWord(data, at, "false")
		case 'n':
			at = endOfWord(data, at, "null")
		default:
			at = endOfNumber(data, at)
		}
		for ; ; open >>= 1 {
			if open == 1 {
				return at
			}
			mark, place := nextToken(data, at)
			if at = place + 1; mark == ',' {
				break
			}
			if mark != closer(open&1 == 1) {
				return doubtful
			}
		}
	}
}

func closer(isObject bool) byte {
	if isObject {
		return '}'
	}
	return ']'
}

// byteAt returns 0, which valid text never has, outside the data.
func byteAt(data []byte, at int) byte {
	if uint(at) < uint(len(data)) {
		return data[at]
	}
	return 0
}

// nextToken returns the first byte that is no space, and its offset.
func nextToken(data []byte, at int) (byte, int) {
	for isSpace(byteAt(data, at)) {
		at++
	}
	return byteAt(data, at), at
}

// endOfKey includes the colon.
func endOfKey(data []byte, at int) int {
	if quote, at := nextToken(data, at); quote == '"' {
		if colon, at := nextToken(data, endOfString(data, at)); colon == ':' {
			return at + 1
		}
	}
	return doubtful
}

func endOfWord(data []byte, at int, word string) int {
	if end := at + len(word); end <= len(data) && string(data[at:end]) == word {
		return end
	}
	return doubtful
}

func endOfNumber(data []byte, at int) int {
	if byteAt(data, at) == '-' {
		at++
	}
	if byteAt(data, at) == '0' {
		at++
	} else {
		at = endOfDigits(data, at)
	}
	if byteAt(data, at) == '.' {
		at = endOfDigits(data, at+1)
	}
	if byteAt(data, at)|0x20 == 'e' {
		if sign := byteAt(data, at+1); sign == '+' || sign == '-' {
			at++
		}
		at = endOfDigits(data, at+1)
	}
	return at
}

func endOfDigits(data []byte, start int) int {
	at := start
	for byteAt(data, at)-'0' < 10 {
		at++
	}
	if at == start {
		return doubtful
	}
	return at
}

func endOfString(data []byte, at int) int {
	for at++; ; at += 2 {
		at = endOfRun(data, at, 0)
		if mark := byteAt(data, at); mark == '"' {
			return at + 1
		} else if mark != '\\' {
			return doubtful
		}
		switch byteAt(data, at+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		case 'u':
			for range 4 {
				at++
				if digit := byteAt(data, at+1); digit-'0' >= 10 && digit|0x20-'a' >= 6 {
					return doubtful
				}
			}
		default:
			return doubtful
		}
	}
}

// endOfRun stops at a quote, a backslash, a control character or the end. With beyondASCII, it stops there too.
func endOfRun(data []byte, at int, beyondASCII byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		// A subtraction borrows first in the lowest byte that is sought, and only the lowest counts.
		word := byteorder.LEUint64(data[at:])
		borrows := (word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)
		if sought := borrows&^word&tops | word&(uint64(beyondASCII)*ones); sought != 0 {
			return at + bits.TrailingZeros64(sought)/8
		}
	}
	for next := byteAt(data, at); next >= ' ' && next != '"' && next != '\\' && next&beyondASCII == 0; next = byteAt(data, at) {
		at++
	}
	return at
}
