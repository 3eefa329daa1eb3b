//go:build !purego

#include "textflag.h"

#define VALUES MOVQ values_base+0(FP), SI; MOVQ values_len+8(FP), CX; MOVQ lanes_base+24(FP), DI

// Eight wide values have their least in Y0 and Y1, and their greatest in Y2 and Y3.
#define FIRST_WIDE VMOVDQU (SI), Y0; VMOVDQU 32(SI), Y1; VMOVDQU Y0, Y2; VMOVDQU Y1, Y3
#define STORE_WIDE VMOVDQU Y0, (DI); VMOVDQU Y1, 32(DI); VMOVDQU Y2, 64(DI); VMOVDQU Y3, 96(DI)

// func extremesInt32(values, lanes []byte)
TEXT ·extremesInt32(SB), NOSPLIT, $0-48
	VALUES
	VMOVDQU (SI), Y0
	VMOVDQU Y0, Y1

turn:
	VPMINSD (SI), Y0, Y0
	VPMAXSD (SI), Y1, Y1
	ADDQ    $32, SI
	SUBQ    $32, CX
	JNE     turn
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VZEROUPPER
	RET

#define COMPARE(offset, least, greatest) \
	VMOVDQU offset(SI), Y4; \
	VPCMPGTQ Y4, least, Y5; VBLENDVPD Y5, Y4, least, least; \
	VPCMPGTQ greatest, Y4, Y5; VBLENDVPD Y5, Y4, greatest, greatest

// func extremesInt64(values, lanes []byte)
TEXT ·extremesInt64(SB), NOSPLIT, $0-48
	VALUES
	FIRST_WIDE

turn:
	COMPARE(0, Y0, Y2)
	COMPARE(32, Y1, Y3)
	ADDQ $64, SI
	SUBQ $64, CX
	JNE  turn
	STORE_WIDE
	VZEROUPPER
	RET

// func extremesFloat64(values, lanes []byte)
TEXT ·extremesFloat64(SB), NOSPLIT, $0-48
	VALUES
	FIRST_WIDE
	VPXOR Y6, Y6, Y6

turn:
	VMOVDQU (SI), Y4
	VMOVDQU 32(SI), Y5
	VMINPD  Y4, Y0, Y0
	VMINPD  Y5, Y1, Y1
	VMAXPD  Y4, Y2, Y2
	VMAXPD  Y5, Y3, Y3
	VCMPPD  $3, Y4, Y5, Y4 // All ones, which is a NaN, where either is one.
	VPOR    Y4, Y6, Y6
	ADDQ    $64, SI
	SUBQ    $64, CX
	JNE     turn
	VPOR    Y6, Y0, Y0
	VPOR    Y6, Y2, Y2
	STORE_WIDE
	VZEROUPPER
	RET

// func lengthsVector(starts, ends []int32, sums *[4]int, longests *[8]int32)
TEXT ·lengthsVector(SB), NOSPLIT, $0-64
	MOVQ  starts_base+0(FP), SI
	MOVQ  starts_len+8(FP), CX
	MOVQ  ends_base+24(FP), DI
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2

turn:
	VMOVDQU    -32(DI)(CX*4), Y3
	VPSUBD     -32(SI)(CX*4), Y3, Y3
	VPMAXSD    Y3, Y1, Y1
	VPUNPCKLDQ Y2, Y3, Y4
	VPUNPCKHDQ Y2, Y3, Y3
	VPADDQ     Y4, Y3, Y3
	VPADDQ     Y3, Y0, Y0
	SUBQ       $8, CX
	JNE        turn
	MOVQ       sums+48(FP), AX
	VMOVDQU    Y0, (AX)
	MOVQ       longests+56(FP), AX
	VMOVDQU    Y1, (AX)
	VZEROUPPER
	RET

// PAIRS loads the bounds of the next two spans.
#define PAIRS(to) VMOVQ (SI), to; VMOVHPS (SI)(BX*4), to, to; LEAQ (SI)(BX*8), SI

// func spansVector(starts, ends []int32, empty []bool, bounds []int32, stride int)
TEXT ·spansVector(SB), NOSPLIT, $0-104
	MOVQ     starts_base+0(FP), R8
	MOVQ     starts_len+8(FP), DX
	MOVQ     ends_base+24(FP), R9
	MOVQ     empty_base+48(FP), R10
	MOVQ     bounds_base+72(FP), SI
	MOVQ     stride+96(FP), BX
	MOVQ     $0x0101010101010101, R11
	VPCMPEQD Y7, Y7, Y7
	XORL     CX, CX

turn:
	PAIRS(X0)
	PAIRS(X1)
	PAIRS(X2)
	PAIRS(X3)
	VINSERTI128  $1, X2, Y0, Y0
	VINSERTI128  $1, X3, Y1, Y1
	VSHUFPS      $0x88, Y1, Y0, Y2
	VSHUFPS      $0xdd, Y1, Y0, Y3
	VPSUBD       Y7, Y2, Y2
	VPMINSD      Y3, Y2, Y2
	VMOVDQU      Y2, (R8)(CX*4)
	VMOVDQU      Y3, (R9)(CX*4)
	VPCMPEQD     Y2, Y3, Y2
	VEXTRACTI128 $1, Y2, X3
	VPACKSSDW    X3, X2, X2
	VPACKSSWB    X2, X2, X2
	VMOVQ        X2, AX
	ANDQ         R11, AX
	MOVQ         AX, (R10)(CX*1)
	ADDQ         $8, CX
	CMPQ         CX, DX
	JLT          turn
	VZEROUPPER
	RET

// func ranksVector(ranks []int32, flags []bool) (next int32)
TEXT ·ranksVector(SB), NOSPLIT, $0-52
	MOVQ     ranks_base+0(FP), DI
	MOVQ     flags_base+24(FP), SI
	MOVQ     flags_len+32(FP), DX
	MOVQ     $0x0101010101010101, R8
	VPCMPEQD Y7, Y7, Y7
	VPSRLD   $29, Y7, Y6 // picks the last lane
	VMOVDQU  Y7, Y0      // the last rank given
	XORL     CX, CX

turn:
	// Multiplying leaves in each byte the sum of the flags up to it.
	MOVQ      (SI)(CX*1), AX
	IMULQ     R8, AX
	VMOVQ     AX, X1
	VPMOVZXBD X1, Y1
	VPMOVZXBD (SI)(CX*1), Y2
	VPADDD    Y7, Y2, Y2
	VPADDD    Y0, Y1, Y3
	VPOR      Y2, Y3, Y3
	VMOVDQU   Y3, (DI)(CX*4)
	VPERMD    Y1, Y6, Y1
	VPADDD    Y1, Y0, Y0
	ADDQ      $8, CX
	CMPQ      CX, DX
	JLT       turn
	VMOVD     X0, AX
	INCL      AX
	MOVL      AX, next+48(FP)
	VZEROUPPER
	RET
