//go:build !amd64 || purego

package csv

var join = joinPortable

func (*stretch) walkFast(from int, _ *carry) int { return from }

func skipToByte([]byte, byte) int { return 0 }

func (headerStart) skipUnlike([]byte, []int32) int { return 0 }
