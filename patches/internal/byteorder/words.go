package byteorder

import (
	"math/bits"
	"unsafe"
)

// As the patch of encoding/binary, whose tracebacks would show a frame of this package if they shared the code.

func LEUint16(b []byte) uint16 {
	return *(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1))
}

func LEPutUint16(b []byte, v uint16) {
	*(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1)) = v
}

func BEUint16(b []byte) uint16 {
	return bits.ReverseBytes16(*(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1)))
}

func BEPutUint16(b []byte, v uint16) {
	*(*uint16)(unsafe.Add(unsafe.Pointer(&b[1]), -1)) = bits.ReverseBytes16(v)
}

func LEUint32(b []byte) uint32 {
	return *(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3))
}

func LEPutUint32(b []byte, v uint32) {
	*(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3)) = v
}

func BEUint32(b []byte) uint32 {
	return bits.ReverseBytes32(*(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3)))
}

func BEPutUint32(b []byte, v uint32) {
	*(*uint32)(unsafe.Add(unsafe.Pointer(&b[3]), -3)) = bits.ReverseBytes32(v)
}

func LEUint64(b []byte) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7))
}

func LEPutUint64(b []byte, v uint64) {
	*(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7)) = v
}

func BEUint64(b []byte) uint64 {
	return bits.ReverseBytes64(*(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7)))
}

func BEPutUint64(b []byte, v uint64) {
	*(*uint64)(unsafe.Add(unsafe.Pointer(&b[7]), -7)) = bits.ReverseBytes64(v)
}
