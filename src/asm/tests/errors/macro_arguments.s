#define F(a, b) a
F(1) // ERROR wrong arg count for macro F
