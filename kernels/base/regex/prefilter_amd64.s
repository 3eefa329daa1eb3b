//go:build !purego

#include "textflag.h"

// BUCKETS leaves in out the buckets that allow each of 32 bytes at an offset in their window.
#define BUCKETS(offset, low, high, out) \
	VMOVDQU offset(SI)(AX*1), Y10; VPSRLW $4, Y10, Y11; \
	VPAND Y8, Y10, Y10; VPAND Y8, Y11, Y11; \
	VPSHUFB Y10, low, Y10; VPSHUFB Y11, high, Y11; VPAND Y10, Y11, out

// func findWindowsVector(rows, positions []int32, data []byte, starts, ends []int32, b *buckets) (n int)
TEXT ·findWindowsVector(SB), NOSPLIT, $0-136
	MOVQ           rows_base+0(FP), DI
	MOVQ           rows_len+8(FP), R10
	MOVQ           positions_base+24(FP), R12
	MOVQ           data_base+48(FP), SI
	MOVQ           starts_base+72(FP), R8
	MOVQ           ends_base+96(FP), R9
	MOVQ           b+120(FP), AX
	XORL           R13, R13
	VBROADCASTI128 (AX), Y0
	VBROADCASTI128 16(AX), Y1
	VBROADCASTI128 32(AX), Y2
	VBROADCASTI128 48(AX), Y3
	VBROADCASTI128 64(AX), Y4
	VBROADCASTI128 80(AX), Y5
	VBROADCASTI128 96(AX), Y6
	VBROADCASTI128 112(AX), Y7
	MOVL           $15, AX
	VMOVD          AX, X8
	VPBROADCASTB   X8, Y8
	VPXOR          Y9, Y9, Y9
	XORL           CX, CX
	JMP            more

row:
	MOVL (R8)(CX*4), AX
	MOVL (R9)(CX*4), DX

block:
	BUCKETS(0, Y0, Y1, Y12)
	BUCKETS(1, Y2, Y3, Y13)
	VPAND     Y13, Y12, Y12
	BUCKETS(2, Y4, Y5, Y13)
	BUCKETS(3, Y6, Y7, Y14)
	VPAND     Y14, Y13, Y13
	VPAND     Y13, Y12, Y12
	VPCMPEQB  Y9, Y12, Y12
	VPMOVMSKB Y12, BX
	NOTL      BX

	// R11 is the offset of the first window, or 32.
	TZCNTL BX, R11
	TESTL  BX, BX
	JNZ    found
	ADDQ   $32, AX
	CMPQ   AX, DX
	JLT    block

found:
	ADDQ R11, AX
	MOVL CX, (DI)(R13*4)
	MOVL AX, (R12)(R13*4)
	CMPQ AX, DX
	ADCQ $0, R13
	INCQ CX

more:
	CMPQ CX, R10
	JLT  row
	MOVQ R13, n+128(FP)
	VZEROUPPER
	RET
