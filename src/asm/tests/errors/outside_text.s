	RET // ERROR RET is outside any TEXT
