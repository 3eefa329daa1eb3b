//go:build !purego

#include "go_asm.h"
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

// COLUMN stores the spans that end at ends and start after Y8, which it moves on.
// It leaves in flags all ones for those that are empty.
#define COLUMN(ends, flags) \
	VPSUBD Y15, Y8, flags; VPMINSD ends, flags, flags; VMOVDQA ends, Y8; \
	VMOVDQU flags, (R8)(AX*4); VMOVDQU ends, (R9)(AX*4); ADDQ R11, AX; \
	VPCMPEQD ends, flags, flags

// func tableVector(t *Table, firsts, ends []int32, width int)
//
// Each turn transposes four fields of eight rows.
//
//	CX      the row          SI, DI  the next fields of the first and of the fifth row
//	AX, DX  the place in starts and ends, and the one in empty
TEXT ·tableVector(SB), NOSPLIT, $0-64
	MOVQ      t+0(FP), AX
	MOVQ      Table_starts(AX), R8
	MOVQ      Table_ends(AX), R9
	MOVQ      Table_empty(AX), R10
	MOVQ      Table_pitch(AX), R11
	MOVQ      Table_flagPitch(AX), R12
	MOVQ      width+56(FP), BX
	SHLQ      $2, BX
	LEAQ      (BX)(BX*2), R13
	VPCMPEQD  Y15, Y15, Y15
	MOVQ      $0x0703060205010400, AX
	VMOVQ     AX, X14
	VPMOVZXBD X14, Y14 // puts the flags of each column together
	XORL      CX, CX

rows:
	MOVQ   firsts_base+8(FP), AX
	VPADDD (AX)(CX*4), Y15, Y8
	MOVQ   CX, SI
	IMULQ  BX, SI
	ADDQ   ends_base+32(FP), SI
	LEAQ   (SI)(BX*4), DI
	LEAQ   (SI)(BX*1), R14
	MOVQ   CX, AX
	LEAQ   (R10)(CX*1), DX

fields:
	VMOVDQU     (SI), X0
	VMOVDQU     (SI)(BX*1), X1
	VMOVDQU     (SI)(BX*2), X2
	VMOVDQU     (SI)(R13*1), X3
	VINSERTI128 $1, (DI), Y0, Y0
	VINSERTI128 $1, (DI)(BX*1), Y1, Y1
	VINSERTI128 $1, (DI)(BX*2), Y2, Y2
	VINSERTI128 $1, (DI)(R13*1), Y3, Y3
	VPUNPCKLDQ  Y1, Y0, Y4
	VPUNPCKHDQ  Y1, Y0, Y5
	VPUNPCKLDQ  Y3, Y2, Y6
	VPUNPCKHDQ  Y3, Y2, Y7
	VPUNPCKLQDQ Y6, Y4, Y0
	VPUNPCKHQDQ Y6, Y4, Y1
	VPUNPCKLQDQ Y7, Y5, Y2
	VPUNPCKHQDQ Y7, Y5, Y3
	COLUMN(Y0, Y4)
	COLUMN(Y1, Y5)
	COLUMN(Y2, Y6)
	COLUMN(Y3, Y7)

	VPACKSSDW    Y5, Y4, Y4
	VPACKSSDW    Y7, Y6, Y6
	VPACKSSWB    Y6, Y4, Y4
	VPABSB       Y4, Y4
	VPERMD       Y4, Y14, Y4
	VEXTRACTI128 $1, Y4, X5
	VMOVQ        X4, (DX)
	VMOVHPS      X4, (DX)(R12*1)
	LEAQ         (DX)(R12*2), DX
	VMOVQ        X5, (DX)
	VMOVHPS      X5, (DX)(R12*1)
	LEAQ         (DX)(R12*2), DX
	ADDQ         $16, SI
	ADDQ         $16, DI
	CMPQ         SI, R14
	JLT          fields
	ADDQ         $8, CX
	CMPQ         CX, firsts_len+16(FP)
	JLT          rows
	VZEROUPPER
	RET
