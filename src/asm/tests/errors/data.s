GLOBL d<>(SB), 8, $64
DATA d<>+8(SB)/8, $1
DATA d<>+0(SB)/8, $1 // ERROR out of order DATA entry for d
DATA d<>+16(SB)/3, $1 // ERROR bad int size for DATA argument: 3
DATA d<>+16(SB)/2, $"abc" // ERROR bad string size for DATA argument: 2
DATA d<>+16(SB)/4, $d<>(SB) // ERROR bad addr size for DATA argument: 4
GLOBL e<>(SB), RODATA, $8 // ERROR expected integer constant, found RODATA
