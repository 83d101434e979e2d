package runtime

import (
	"internal/runtime/sys"
	"internal/stringslite"
)

// panicwrap names the method after the wrapper that calls it, which may have been inlined.
func panicwrap() {
	pc := sys.GetCallerPC() - 1
	unwinder, frame := newInlineUnwinder(findfunc(pc), pc)
	pkg, rest, _ := stringslite.Cut(funcNameForPrint(unwinder.srcFunc(frame).name()), ".(*")
	receiver, method, _ := stringslite.Cut(rest, ").")
	panic(plainError("value method " + pkg + "." + receiver + "." + method + " called using nil *" + receiver + " pointer"))
}
