//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MARK leaves in to a bit for each slot of the line in Y1 and Y2 that equals value.
#define MARK(value, to) \
	VPCMPEQQ value, Y1, Y4; VPCMPEQQ value, Y2, Y5; \
	VMOVMSKPD Y4, to; VMOVMSKPD Y5, R13; SHLL $4, R13; ORL R13, to

// func putPairsVector(slots, pairs []uint64, homes, fresh []int32) (n int)
//
//	CX, R8   the row, and the number of rows   R10, R11  the slots, and the mask of their positions
//	DI       the next place in fresh           DX        the first slot of a line
TEXT ·putPairsVector(SB), NOSPLIT, $0-104
	MOVQ    slots_base+0(FP), R10
	MOVQ    slots_len+8(FP), R11
	DECQ    R11
	MOVQ    pairs_base+24(FP), SI
	MOVQ    pairs_len+32(FP), R8
	MOVQ    homes_base+48(FP), R9
	MOVQ    fresh_base+72(FP), DI
	XORL    CX, CX
	VPXOR   Y3, Y3, Y3
	PCALIGN $32

pair:
	LEAQ         const_keysAhead(CX), AX
	CMPQ         AX, R8
	CMOVQCC      CX, AX
	MOVL         (R9)(AX*4), AX
	PREFETCHT0   (R10)(AX*8)
	MOVL         (R9)(CX*4), DX
	VPBROADCASTQ (SI)(CX*8), Y0

line:
	VMOVDQU (R10)(DX*8), Y1
	VMOVDQU 32(R10)(DX*8), Y2
	MARK(Y0, AX)
	MARK(Y3, BX)

	// Slots fill from the front, so the first that is marked has the pair or is the one for it.
	ORL    AX, BX
	JEQ    full
	TZCNTL BX, BX
	ADDQ   DX, BX
	VMOVQ  X0, (R10)(BX*8)
	MOVL   CX, (DI)
	CMPL   AX, $1
	SBBQ   AX, AX
	ANDL   $4, AX
	ADDQ   AX, DI
	INCQ   CX
	CMPQ   CX, R8
	JCS    pair
	SUBQ   fresh_base+72(FP), DI
	SHRQ   $2, DI
	MOVQ   DI, n+96(FP)
	VZEROUPPER
	RET

full:
	ADDQ $const_linePairs, DX
	ANDQ R11, DX
	JMP  line
