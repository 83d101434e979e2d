//go:build !goexperiment.greenteagc

package runtime

//go:nosplit
func (span *mspan) markNew(gp *g, object uintptr) { markAlone(gp, span, object) }
