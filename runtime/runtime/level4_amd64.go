//go:build amd64.v4

package runtime

const processorLevel = 4
