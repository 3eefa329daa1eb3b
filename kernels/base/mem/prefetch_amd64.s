//go:build !purego

#include "textflag.h"

// func prefetch(start unsafe.Pointer, size uintptr, index *uint32, stride uintptr, n int, mask uint32)
TEXT ·prefetch(SB), NOSPLIT, $0-44
	MOVQ start+0(FP), DI
	MOVQ size+8(FP), R8
	MOVQ index+16(FP), SI
	MOVQ stride+24(FP), R9
	MOVQ n+32(FP), CX
	MOVL mask+40(FP), DX

next:
	MOVL       (SI), AX
	ANDL       DX, AX
	IMULQ      R8, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       R9, SI
	DECQ       CX
	JNZ        next
	RET
