#define LOOP LOOP
LOOP // ERROR recursive macro invocation: LOOP
