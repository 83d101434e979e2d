#include <pthread.h>
#include <stdio.h>

#include "library.h"

static __thread int own = 7;

static void *describe(void *depth) {
	printf("%s %d %d\n", Describe((long)depth), Survives(), own);
	return 0;
}

int main(void) {
	pthread_t thread;
	describe((void *)4);
	pthread_create(&thread, 0, describe, (void *)50000);
	return pthread_join(thread, 0);
}
