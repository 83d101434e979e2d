package binary

import (
	"math/bits"
	"unsafe"
)

// gc joins the bytes of these into one access. Both of our processors are little-endian and need no alignment.

func (littleEndian) Uint16(b []byte) uint16 {
	return *(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1))
}

func (littleEndian) PutUint16(b []byte, v uint16) {
	*(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1)) = v
}

func (littleEndian) Uint32(b []byte) uint32 {
	return *(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3))
}

func (littleEndian) PutUint32(b []byte, v uint32) {
	*(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3)) = v
}

func (littleEndian) Uint64(b []byte) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7))
}

func (littleEndian) PutUint64(b []byte, v uint64) {
	*(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7)) = v
}

func (bigEndian) Uint16(b []byte) uint16 {
	return bits.ReverseBytes16(*(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1)))
}

func (bigEndian) PutUint16(b []byte, v uint16) {
	*(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1)) = bits.ReverseBytes16(v)
}

func (bigEndian) Uint32(b []byte) uint32 {
	return bits.ReverseBytes32(*(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3)))
}

func (bigEndian) PutUint32(b []byte, v uint32) {
	*(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3)) = bits.ReverseBytes32(v)
}

func (bigEndian) Uint64(b []byte) uint64 {
	return bits.ReverseBytes64(*(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7)))
}

func (bigEndian) PutUint64(b []byte, v uint64) {
	*(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7)) = bits.ReverseBytes64(v)
}

func (littleEndian) AppendUint32(b []byte, v uint32) []byte {
	b = append(b, 0, 0, 0, 0)
	*(*uint32)(unsafe.Pointer(&b[len(b)-4])) = v
	return b
}

func (bigEndian) AppendUint32(b []byte, v uint32) []byte {
	b = append(b, 0, 0, 0, 0)
	*(*uint32)(unsafe.Pointer(&b[len(b)-4])) = bits.ReverseBytes32(v)
	return b
}

func (littleEndian) AppendUint64(b []byte, v uint64) []byte {
	b = append(b, 0, 0, 0, 0, 0, 0, 0, 0)
	*(*uint64)(unsafe.Pointer(&b[len(b)-8])) = v
	return b
}

func (bigEndian) AppendUint64(b []byte, v uint64) []byte {
	b = append(b, 0, 0, 0, 0, 0, 0, 0, 0)
	*(*uint64)(unsafe.Pointer(&b[len(b)-8])) = bits.ReverseBytes64(v)
	return b
}
