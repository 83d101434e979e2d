#include "_cgo_export.h"

int next(int n) { return n + 1; }

int call_back(int times) {
	int n = 0;
	while (n < times) n = following(n);
	return n;
}
