#include <pthread.h>
#include <unistd.h>

#include "_cgo_export.h"

// The waits give the collector time to scan a goroutine that is in C, before and after a callback.
int step(int kind, int level) {
	if (kind % 5 == 0) usleep(100);
	if (kind % 7 == 0) return level;
	int result = inner(kind, level);
	if (kind % 3 == 0) usleep(200);
	return result;
}

static void *visit(void *round) {
	step((intptr_t)round, 2);
	step((intptr_t)round + 1, 1);
	return NULL;
}

void spin_threads(int threads, int rounds) {
	for (intptr_t round = 0; round < rounds; round += threads) {
		pthread_t started[threads];
		for (int i = 0; i < threads; i++) pthread_create(&started[i], NULL, visit, (void *)(round + i));
		for (int i = 0; i < threads; i++) pthread_join(started[i], NULL);
	}
}
