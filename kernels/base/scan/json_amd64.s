//go:build !purego

#include "textflag.h"

#define BROADCAST(c, x, y) MOVL $c, AX; VMOVD AX, x; VPBROADCASTB x, y

// STOPS stores the mask of 32 bytes.
#define STOPS(from, to) \
	VMOVDQU from(SI), Y3; VPCMPEQB Y3, Y0, Y4; VPCMPEQB Y3, Y1, Y5; \
	VPMINUB Y3, Y2, Y6; VPCMPEQB Y3, Y6, Y6; \
	VPOR Y4, Y5, Y4; VPOR Y4, Y6, Y4; VPMOVMSKB Y4, AX; MOVL AX, to(DI)

// func jsonMasksVector(masks []uint64, text []byte)
TEXT ·jsonMasksVector(SB), NOSPLIT, $0-48
	MOVQ masks_base+0(FP), DI
	MOVQ masks_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	BROADCAST(0x22, X0, Y0)
	BROADCAST(0x5c, X1, Y1)
	BROADCAST(0x1f, X2, Y2)

block:
	STOPS(0, 0)
	STOPS(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET
