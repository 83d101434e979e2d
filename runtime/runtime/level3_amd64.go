//go:build amd64.v3 && !amd64.v4

package runtime

const processorLevel = 3
