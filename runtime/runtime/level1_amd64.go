//go:build !amd64.v2

package runtime

const processorLevel = 1
