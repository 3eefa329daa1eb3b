//go:build !purego

#include "textflag.h"

// TARGETS fills Y0 to Y3 with the four bytes of AX.
#define TARGETS \
	VMOVD AX, X3; VPBROADCASTB X3, Y0; \
	VPSRLD $8, X3, X3; VPBROADCASTB X3, Y1; \
	VPSRLD $8, X3, X3; VPBROADCASTB X3, Y2; \
	VPSRLD $8, X3, X3; VPBROADCASTB X3, Y3

// MASK stores where the 64 bytes of Y4 and Y5 equal target.
#define MASK(target, offset) \
	VPCMPEQB Y4, target, Y6; VPMOVMSKB Y6, AX; \
	VPCMPEQB Y5, target, Y7; VPMOVMSKB Y7, BX; \
	SHLQ $32, BX; ORQ BX, AX; MOVQ AX, offset(DI)

// func masksVector(blocks []Block, text []byte, targets uint32) (ascii bool)
TEXT ·masksVector(SB), NOSPLIT, $0-57
	MOVQ blocks_base+0(FP), DI
	MOVQ blocks_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	MOVL targets+48(FP), AX
	TARGETS
	VPXOR Y8, Y8, Y8
	TESTQ CX, CX
	JZ    done

block:
	VMOVDQU (SI), Y4
	VMOVDQU 32(SI), Y5
	VPOR    Y4, Y5, Y6
	VPOR    Y6, Y8, Y8
	MASK(Y0, 0)
	MASK(Y1, 8)
	MASK(Y2, 16)
	MASK(Y3, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     block

done:
	VPMOVMSKB Y8, AX
	TESTL     AX, AX
	SETEQ     ascii+56(FP)
	VZEROUPPER
	RET

// POSITION stores the lowest bit of AX and clears it. Past the last bit it
// stores junk, which costs less than a branch.
#define POSITION(offset) \
	TZCNTQ AX, BX; BLSRQ AX, AX; ADDL DX, BX; MOVL BX, offset(R9)

// NEXT_MASK loads a mask, its base and its count, and leaves its place in R9.
#define NEXT_MASK \
	MOVQ (SI), AX; MOVL (R10), DX; ADDQ $8, SI; ADDQ $4, R10; \
	MOVQ DI, R9; POPCNTQ AX, R8; LEAQ (DI)(R8*4), DI

// OCTET stores the positions in the low byte of AX, from Y0, and moves both on.
#define OCTET \
	MOVBLZX AL, BX; SHRQ $8, AX; SHLL $5, BX; \
	VPADDD (R11)(BX*1), Y0, Y2; VMOVDQU Y2, (DI); VPADDD Y1, Y0, Y0; \
	POPCNTL BX, BX; LEAQ (DI)(BX*4), DI

// func positionsVector(list []int32, masks []uint64, bases []int32) (n int)
//
// The room in list tells how full the masks are, and so which loop is quickest.
TEXT ·positionsVector(SB), NOSPLIT, $0-80
	MOVQ  list_base+0(FP), DI
	MOVQ  masks_base+24(FP), SI
	MOVQ  masks_len+32(FP), CX
	MOVQ  bases_base+48(FP), R10
	TESTQ CX, CX
	JZ    done
	MOVQ  list_len+8(FP), AX
	LEAQ  (CX)(CX*2), BX
	CMPQ  AX, BX
	JLT   sparse
	LEAQ  (CX)(BX*2), BX
	CMPQ  AX, BX
	JLT   mask
	LEAQ  ·SetBits(SB), R11
	MOVL  $8, AX
	VMOVD AX, X1
	VPBROADCASTD X1, Y1

dense:
	MOVQ         (SI), AX
	VPBROADCASTD (R10), Y0
	OCTET; OCTET; OCTET; OCTET; OCTET; OCTET; OCTET; OCTET
	ADDQ         $8, SI
	ADDQ         $4, R10
	DECQ         CX
	JNZ          dense
	VZEROUPPER
	JMP          done

sparse:
	NEXT_MASK

four:
	POSITION(0); POSITION(4); POSITION(8); POSITION(12)
	ADDQ $16, R9
	SUBQ $4, R8
	JGT  four
	DECQ CX
	JNZ  sparse
	JMP  done

mask:
	NEXT_MASK

seven:
	POSITION(0); POSITION(4); POSITION(8); POSITION(12); POSITION(16); POSITION(20); POSITION(24)
	ADDQ $28, R9
	SUBQ $7, R8
	JGT  seven
	DECQ CX
	JNZ  mask

done:
	SUBQ list_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, n+72(FP)
	RET

// func containsVector(found []bool, text []byte, starts, ends []int32, targets uint32) (anyEmpty bool)
TEXT ·containsVector(SB), NOSPLIT, $0-105
	MOVQ found_base+0(FP), DI
	MOVQ found_len+8(FP), R8
	MOVQ text_base+24(FP), SI
	MOVQ starts_base+48(FP), R9
	MOVQ ends_base+72(FP), R10
	MOVL targets+96(FP), AX
	TARGETS
	XORL CX, CX
	XORL R11, R11
	JMP  more

span:
	MOVL (R9)(CX*4), BX
	MOVL (R10)(CX*4), DX
	SUBL BX, DX
	LEAL -1(DX), AX // negative for an empty span
	ORL  AX, R11

bytes:
	VMOVDQU   (SI)(BX*1), Y4
	VPCMPEQB  Y4, Y0, Y5
	VPCMPEQB  Y4, Y1, Y6
	VPCMPEQB  Y4, Y2, Y7
	VPCMPEQB  Y4, Y3, Y4
	VPOR      Y5, Y6, Y5
	VPOR      Y7, Y4, Y4
	VPOR      Y5, Y4, Y4
	VPMOVMSKB Y4, AX
	CMPL      DX, $32
	JGT       long
	BZHIL     DX, AX, AX

store:
	SETNE (DI)(CX*1)
	INCQ  CX

more:
	CMPQ  CX, R8
	JLT   span
	TESTL R11, R11
	SETMI anyEmpty+104(FP)
	VZEROUPPER
	RET

long:
	ADDL  $32, BX
	SUBL  $32, DX
	TESTL AX, AX
	JZ    bytes
	JMP   store

// MINIMA leaves in to the mask of the 32 bytes at offset(SI).
#define MINIMA(offset, to) \
	VMOVDQU offset(SI), Y0; \
	VPMINUB (offset-1)(SI), Y0, Y1; VPMINUB offset(SI)(R10*1), Y1, Y1; VPMINUB offset(SI)(R11*1), Y1, Y1; \
	VMOVDQU (offset+1)(SI), Y2; VPMINUB offset(SI)(R8*1), Y2, Y2; VPMINUB offset(SI)(R9*1), Y2, Y2; \
	VPMINUB Y0, Y2, Y3; VPCMPEQB Y3, Y2, Y2; VPCMPEQB Y0, Y1, Y1; VPANDN Y1, Y2, Y1; \
	VPMOVMSKB Y1, to

// func minimaVector(masks []uint64, text []byte, middle, radius int)
TEXT ·minimaVector(SB), NOSPLIT, $0-64
	MOVQ masks_base+0(FP), DI
	MOVQ masks_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	MOVQ middle+48(FP), R8
	MOVQ radius+56(FP), R9
	ADDQ R9, SI
	MOVQ R8, R10
	MOVQ R9, R11
	NEGQ R10
	NEGQ R11

block:
	MINIMA(0, AX)
	MINIMA(32, BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET
