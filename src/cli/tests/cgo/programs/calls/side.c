#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "side.h"

int counter = 7;

int call_back(uintptr_t handle, int n) { return invoke(handle, n); }

struct task {
	pthread_t thread;
	uintptr_t handle;
	int n;
};

static void *work(void *given) {
	struct task *task = given;
	task->n = invoke(task->handle, task->n) + invoke(task->handle, 1);
	return task;
}

int call_from_threads(uintptr_t handle, int threads, int n) {
	struct task tasks[threads];
	for (int i = 0; i < threads; i++) {
		tasks[i] = (struct task){.handle = handle, .n = n};
		pthread_create(&tasks[i].thread, NULL, work, &tasks[i]);
	}
	int sum = 0;
	for (int i = 0; i < threads; i++) {
		void *done;
		pthread_join(tasks[i].thread, &done);
		sum += ((struct task *)done)->n;
	}
	return sum;
}

int large_frame(void) {
	volatile char bytes[100 << 10];
	for (unsigned i = 0; i < sizeof bytes; i++) bytes[i] = 1;
	return bytes[0] + bytes[sizeof bytes - 1];
}

static __thread _Alignas(256) volatile char local[300] = {5};

int aligned_local(void) {
	local[299] = 1;
	return local[0] + (uintptr_t)local % 256;
}

static sigjmp_buf escape;

static void leave(int signal) { siglongjmp(escape, 1); }

__attribute__((constructor)) static void catch_faults(void) {
	struct sigaction action = {.sa_handler = leave, .sa_flags = SA_ONSTACK};
	sigaction(SIGSEGV, &action, NULL);
}

int survive_fault(void) {
	int *volatile nowhere = NULL;
	return sigsetjmp(escape, 1) ? 1 : *nowhere;
}

static _Atomic int is_released;

void await_release(void) {
	while (!is_released) usleep(100);
}

void release(void) { is_released = 1; }
