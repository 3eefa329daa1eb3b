//go:build !purego

#include "textflag.h"

// func prefetch(start unsafe.Pointer, size uintptr, index *uint32, stride uintptr, n int, mask uint32)
TEXT ·prefetch(SB), NOSPLIT, $0-44
	MOVD  start+0(FP), R0
	MOVD  size+8(FP), R1
	MOVD  index+16(FP), R2
	MOVD  stride+24(FP), R3
	MOVD  n+32(FP), R4
	MOVWU mask+40(FP), R5

next:
	MOVWU (R2), R6
	AND   R5, R6
	MADD  R1, R0, R6, R6
	PRFM  (R6), PLDL1KEEP
	ADD   R3, R2
	SUB   $1, R4
	CBNZ  R4, next
	RET
