#define TWICE(x) TWICE(x x)
TWICE(NOP) // ERROR macros and headers expand to more than 5000000 tokens
