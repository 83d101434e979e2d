#include <stdint.h>

extern int counter;

int call_back(uintptr_t handle, int n);
int call_from_threads(uintptr_t handle, int threads, int n);
int large_frame(void);
int aligned_local(void);
int survive_fault(void);
void await_release(void);
void release(void);
int from_assembly(void);
int from_cxx(int n);
