//go:build !purego

#include "textflag.h"

#define BROADCAST(c, x, y) MOVL $c, AX; VMOVD AX, x; VPBROADCASTB x, y

// CONSTANTS are the quote, the backslash and the last control character.
#define CONSTANTS BROADCAST(0x22, X0, Y0); BROADCAST(0x5c, X1, Y1); BROADCAST(0x1f, X2, Y2)

// STOPS leaves the mask of 32 bytes in AX.
#define STOPS(from) \
	VMOVDQU from, Y3; VPCMPEQB Y3, Y0, Y4; VPCMPEQB Y3, Y1, Y5; \
	VPMINUB Y3, Y2, Y6; VPCMPEQB Y3, Y6, Y6; \
	VPOR Y4, Y5, Y4; VPOR Y4, Y6, Y4; VPMOVMSKB Y4, AX

// func jsonMasksVector(masks []uint64, text []byte)
TEXT ·jsonMasksVector(SB), NOSPLIT, $0-48
	MOVQ masks_base+0(FP), DI
	MOVQ masks_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	CONSTANTS

block:
	STOPS((SI))
	MOVL AX, (DI)
	STOPS(32(SI))
	MOVL AX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET

// func anyJSONStopVector(text []byte, starts, ends []int32) (found bool)
TEXT ·anyJSONStopVector(SB), NOSPLIT, $0-73
	MOVQ text_base+0(FP), SI
	MOVQ starts_base+24(FP), R9
	MOVQ starts_len+32(FP), R8
	MOVQ ends_base+48(FP), R10
	CONSTANTS
	XORL CX, CX
	XORL R11, R11
	JMP  more

span:
	MOVL (R9)(CX*4), BX
	MOVL (R10)(CX*4), DX
	SUBL BX, DX

bytes:
	STOPS((SI)(BX*1))
	CMPL  DX, $32
	JGT   long
	BZHIL DX, AX, AX
	ORL   AX, R11
	INCQ  CX

more:
	CMPQ  CX, R8
	JLT   span
	TESTL R11, R11
	SETNE found+72(FP)
	VZEROUPPER
	RET

long:
	ORL  AX, R11
	ADDL $32, BX
	SUBL $32, DX
	JMP  bytes
