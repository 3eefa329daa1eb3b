//go:build !purego

#include "textflag.h"

// BUCKETS leaves in out the buckets that allow each of 16 bytes at an offset in their window.
#define BUCKETS(offset, low, high, out) \
	FMOVQ offset(R11), F10; VUSHR $4, V10.B16, V11.B16; VAND V8.B16, V10.B16, V10.B16; \
	VTBL V10.B16, [low], V10.B16; VTBL V11.B16, [high], V11.B16; VAND V10.B16, V11.B16, out

// func findWindowsVector(rows, positions []int32, data []byte, starts, ends []int32, b *buckets) (n int)
TEXT ·findWindowsVector(SB), NOSPLIT, $0-136
	MOVD   rows_base+0(FP), R0
	MOVD   rows_len+8(FP), R1
	MOVD   positions_base+24(FP), R2
	MOVD   data_base+48(FP), R3
	MOVD   starts_base+72(FP), R4
	MOVD   ends_base+96(FP), R5
	MOVD   b+120(FP), R6
	VLD1.P 64(R6), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1   (R6), [V4.B16, V5.B16, V6.B16, V7.B16]
	VMOVI  $15, V8.B16
	MOVD   $0, R6 // the row
	MOVD   $0, R7 // n
	B      more

row:
	MOVWU (R4)(R6<<2), R8
	MOVWU (R5)(R6<<2), R9

block:
	ADD    R8, R3, R11
	BUCKETS(0, V0.B16, V1.B16, V12.B16)
	BUCKETS(1, V2.B16, V3.B16, V13.B16)
	BUCKETS(2, V4.B16, V5.B16, V14.B16)
	BUCKETS(3, V6.B16, V7.B16, V15.B16)
	VAND   V13.B16, V12.B16, V12.B16
	VAND   V15.B16, V14.B16, V14.B16
	VAND   V14.B16, V12.B16, V12.B16
	VMOV   V12.D[0], R10
	VMOV   V12.D[1], R12
	CBNZ   R10, found
	ADD    $8, R8
	MOVD   R12, R10
	CBNZ   R10, found
	ADD    $8, R8
	CMP    R9, R8
	BLT    block
	B      next

found:
	RBIT R10, R10
	CLZ  R10, R10
	ADD  R10>>3, R8
	MOVW R6, (R0)(R7<<2)
	MOVW R8, (R2)(R7<<2)
	CMP  R9, R8
	CINC LT, R7, R7

next:
	ADD $1, R6

more:
	CMP  R1, R6
	BLT  row
	MOVD R7, n+128(FP)
	RET
