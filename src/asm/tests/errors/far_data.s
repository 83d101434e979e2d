GLOBL far<>(SB), 16, $8
DATA far<>+0xf0000000(SB)/8, $1 // ERROR DATA for far takes the package's data past 1 GiB
