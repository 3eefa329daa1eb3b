//go:build !amd64 || purego

package csv

var join = joinPortable

func (*stretch) walkFast(from int, _ *carry) int { return from }
