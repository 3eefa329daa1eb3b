//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define EACH(value, lanes) MOVL value, AX; VMOVD AX, X0; VPBROADCASTD X0, lanes

// CELL puts the first four bytes of a cell in its lane of Y0.
#define CELL(lane) MOVL (4*lane)(R10)(CX*4), AX; VPBROADCASTD (SI)(AX*1), Y1; VPBLENDD $(1<<lane), Y1, Y0, Y0

// func parseEights(mantissas []int64, text []byte, starts, ends []int32, null []bool, known uint32) (n int, seen uint32)
TEXT ·parseEights(SB), NOSPLIT, $0-140
	EACH($0x30303030, Y15)
	EACH($0x09090909, Y14)
	EACH($0x010a010a, Y13)
	EACH($0x00010064, Y12)
	EACH($const_smallDigits, Y11)
	EACH($(const_smallZero-1), Y10)
	EACH($1, Y9)
	EACH(known+120(FP), Y8)
	VPXOR Y7, Y7, Y7 // the shapes seen
	VPXOR Y6, Y6, Y6
	MOVQ  mantissas_base+0(FP), DI
	MOVQ  mantissas_len+8(FP), R8
	MOVQ  text_base+24(FP), SI
	MOVQ  starts_base+48(FP), R10
	MOVQ  ends_base+72(FP), R11
	MOVQ  null_base+96(FP), R12
	XORL  CX, CX

eight:
	MOVL         (R10)(CX*4), AX
	VPBROADCASTD (SI)(AX*1), Y0
	CELL(1); CELL(2); CELL(3); CELL(4); CELL(5); CELL(6); CELL(7)
	VPXOR        Y15, Y0, Y0
	VMOVDQU      (R11)(CX*4), Y1
	VPSUBD       (R10)(CX*4), Y1, Y1
	VPMINUD      Y10, Y1, Y1 // Y1: the length, and then the shape

	VPSLLD   $24, Y0, Y2
	VPCMPEQD Y6, Y2, Y2
	VPAND    Y9, Y2, Y2
	VPSLLD   $3, Y2, Y2 // smallZero
	VPSUBD   Y1, Y11, Y3
	VPSLLD   $3, Y3, Y3
	VPSLLVD  Y3, Y0, Y0 // Y0: the digits, with zeros in front
	VPOR     Y2, Y1, Y1
	TESTQ    R12, R12
	JZ       check
	VPMOVZXBD (R12)(CX*1), Y2
	VPSLLD   $4, Y2, Y2 // smallNull
	VPOR     Y2, Y1, Y1

check:
	VPSLLVD  Y1, Y9, Y1
	VPANDN   Y1, Y8, Y2
	VPSUBUSB Y14, Y0, Y3
	VPOR     Y3, Y2, Y2
	VPTEST   Y2, Y2
	JNZ      done
	VPOR     Y1, Y7, Y7

	VPMADDUBSW   Y13, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VPERMQ       $0xd8, Y0, Y0
	VPUNPCKLDQ   Y6, Y0, Y1
	VPUNPCKHDQ   Y6, Y0, Y0
	VMOVDQU      Y1, (DI)(CX*8)
	VMOVDQU      Y0, 32(DI)(CX*8)
	ADDQ         $8, CX
	CMPQ         CX, R8
	JLT          eight

done:
	VEXTRACTI128 $1, Y7, X0
	VPOR         X7, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPOR         X1, X0, X0
	VMOVQ        X0, AX
	MOVQ         AX, BX
	SHRQ         $32, BX
	ORL          BX, AX
	MOVQ         CX, n+128(FP)
	MOVL         AX, seen+136(FP)
	VZEROUPPER
	RET

// CELLS loads the first 16 bytes of a cell, and of the fourth after it.
#define CELLS(lane, low, both) \
	MOVL (4*lane)(R10)(CX*4), AX; MOVL (4*lane+16)(R10)(CX*4), BX; \
	VMOVDQU (SI)(AX*1), low; VINSERTI128 $1, (SI)(BX*1), both, both

// NOT_ABOVE adds to Y3 how far any lane is above most, without its sign.
#define NOT_ABOVE(most, lanes) VPMINUD most, lanes, Y4; VPXOR lanes, Y4, Y4; VPOR Y4, Y3, Y3

#define KEEP(value, offset) EACH(value, Y0); VMOVDQU Y0, offset(SP)

// func parseDaysVector(days []int32, text []byte, starts []int32, t *monthTable)
TEXT ·parseDaysVector(SB), NOSPLIT, $192-80
	EACH($0x30303030, Y15)
	EACH($0x2d30302d, Y14) // -00-
	EACH($0x09090909, Y13)
	EACH($0x00090900, Y12)
	EACH($0x010a010a, Y11)
	EACH($0x000c04b0, Y10) // 1200 and 12 months
	EACH($1, Y9)
	VPXOR Y8, Y8, Y8
	KEEP($11, 0)
	KEEP($(12*const_firstYear), 32)
	KEEP($(const_tableMonths-1), 64)
	KEEP($((1<<const_lengthBits)-1), 96)
	KEEP($const_notDate, 128)
	KEEP($0xffff, 160)
	MOVQ  days_base+0(FP), DI
	MOVQ  days_len+8(FP), R8
	MOVQ  text_base+24(FP), SI
	MOVQ  starts_base+48(FP), R10
	MOVQ  t+72(FP), R11
	XORL  CX, CX

dates:
	CELLS(0, X0, Y0)
	CELLS(1, X1, Y1)
	CELLS(2, X2, Y2)
	CELLS(3, X3, Y3)
	VPUNPCKLDQ  Y1, Y0, Y4
	VPUNPCKHDQ  Y1, Y0, Y5
	VPUNPCKLDQ  Y3, Y2, Y6
	VPUNPCKHDQ  Y3, Y2, Y7
	VPUNPCKLQDQ Y6, Y4, Y0
	VPUNPCKHQDQ Y6, Y4, Y1
	VPUNPCKLQDQ Y7, Y5, Y2
	VPXOR       Y15, Y0, Y0     // Y0: the year
	VPXOR       Y14, Y1, Y1     // Y1: the month, between its hyphens
	VPXOR       Y15, Y2, Y2
	VPAND       160(SP), Y2, Y2 // Y2: the day

	VPMAXUB  Y0, Y2, Y3
	VPSUBUSB Y13, Y3, Y3
	VPSUBUSB Y12, Y1, Y4
	VPOR     Y4, Y3, Y3 // Y3: what is wrong

	VPSRLD     $8, Y1, Y1
	VPMADDUBSW Y11, Y0, Y0
	VPMADDUBSW Y11, Y1, Y1
	VPMADDUBSW Y11, Y2, Y2
	VPMADDWD   Y10, Y0, Y0
	VPSUBD     Y9, Y1, Y1
	VPSUBD     Y9, Y2, Y2
	VPADDD     Y1, Y0, Y0
	VPSUBD     32(SP), Y0, Y0 // Y0: the place in the table
	NOT_ABOVE(0(SP), Y1)
	NOT_ABOVE(64(SP), Y0)

	VPCMPEQD   Y8, Y3, Y5
	VPXOR      Y1, Y1, Y1
	VPGATHERDD Y5, (R11)(Y0*4), Y1
	VPAND      96(SP), Y1, Y5
	VPSUBD     Y9, Y5, Y5
	NOT_ABOVE(Y5, Y2)
	VPSRAD     $const_lengthBits, Y1, Y1
	VPADDD     Y2, Y1, Y1
	VPCMPEQD   Y8, Y3, Y3
	VMOVDQU    128(SP), Y4
	VBLENDVPS  Y3, Y1, Y4, Y1
	VMOVDQU    Y1, (DI)(CX*4)
	ADDQ       $8, CX
	CMPQ       CX, R8
	JLT        dates
	VZEROUPPER
	RET
