//go:build !goexperiment.jsonv2

package json

import "unicode/utf8"

// Upstream's scanner makes an indirect call for each byte. Where only the end of valid text is wanted, it is left out.

//gantry:rename checkValid checkEachByte
//gantry:rename unquoteBytes unquoteEachRune
//gantry:rename (*decodeState).skip skipEachByte
//gantry:rename (*Decoder).readValue readEachByte

func checkValid(data []byte, scan *scanner) error {
	if _, end := nextToken(data, endOfValue(data, 0)); end == len(data) {
		return nil
	}
	return checkEachByte(data, scan)
}

func unquoteBytes(quoted []byte) ([]byte, bool) {
	if last := len(quoted) - 1; byteAt(quoted, 0) == '"' && endOfRun(quoted, 1, utf8.RuneSelf) == last && quoted[last] == '"' {
		return quoted[1:last], true
	}
	return unquoteEachRune(quoted)
}

// The scanner has just entered an array or an object.
func (d *decodeState) skip() {
	end := endOfValue(d.data, d.readIndex())
	if end == doubtful {
		d.skipEachByte()
		return
	}
	d.scan.popParseState()
	if d.off, d.opcode = end, scanEndArray; d.data[end-1] == '}' {
		d.opcode = scanEndObject
	}
}

// Only an array or an object is known to be whole without the byte that follows it.
func (dec *Decoder) readValue() (int, error) {
	unread := dec.buf[dec.scanp:]
	if first, at := nextToken(unread, 0); first == '{' || first == '[' {
		if end := endOfValue(unread, at); end != doubtful {
			dec.scan.bytes += int64(end)
			return end, nil
		}
	}
	return dec.readEachByte()
}
