#include "absent.h" // ERROR #include: open absent.h: no such file or directory
