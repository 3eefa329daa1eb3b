//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func joinVector(text []byte, all []fields, rows int, delimiter byte, lineEnd uint64, extra int) (n int)
TEXT ·joinVector(SB), NOSPLIT, $0-88
	MOVQ    text_base+0(FP), DI
	MOVQ    all_len+32(FP), R9
	IMULQ   $fields__size, R9
	ADDQ    all_base+24(FP), R9
	MOVBLZX delimiter+56(FP), R10
	MOVQ    lineEnd+64(FP), R11
	XORL    CX, CX

row:
	MOVQ all_base+24(FP), R8

field:
	MOVQ fields_starts(R8), AX
	MOVQ fields_ends(R8), BX
	MOVL (AX)(CX*4), SI
	MOVL (BX)(CX*4), DX
	SUBL SI, DX
	ADDQ fields_raw(R8), SI

bytes:
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)
	CMPL    DX, $32
	JGT     long
	MOVB    R10, (DI)(DX*1)
	LEAQ    1(DI)(DX*1), DI
	ADDQ    $fields__size, R8
	CMPQ    R8, R9
	JNE     field

	MOVW R11, -1(DI)
	ADDQ extra+72(FP), DI
	INCQ CX
	CMPQ CX, rows+48(FP)
	JLT  row
	SUBQ text_base+0(FP), DI
	MOVQ DI, n+80(FP)
	VZEROUPPER
	RET

long:
	ADDQ $32, SI
	ADDQ $32, DI
	SUBL $32, DX
	JMP  bytes
