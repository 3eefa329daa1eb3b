//go:build !purego

package scan

// Every arm64 processor has NEON.
const hasVectors = true
