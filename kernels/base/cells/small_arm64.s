//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these. They take the numbers of registers, in its order: the result is last.
#define USHL_S4(count, n, d) WORD $(0x6ea04400 | (count<<16) | (n<<5) | d)
#define UQSUB_B16(m, n, d)   WORD $(0x6e202c00 | (m<<16) | (n<<5) | d)
#define MUL_S4(m, n, d)      WORD $(0x4ea09c00 | (m<<16) | (n<<5) | d)
#define MUL_H8(m, n, d)      WORD $(0x4e609c00 | (m<<16) | (n<<5) | d)

#define EACH(value, lanes) MOVD $(value), R7; VDUP R7, lanes

// CELLS returns in a word the first four bytes of two cells.
#define CELLS(offset, word) \
	LDPW offset(R3), (R7, R8); MOVWU (R2)(R7), R7; MOVWU (R2)(R8), R8; ORR R8<<32, R7, word

// func parseEights(mantissas []int64, text []byte, starts, ends []int32, null []bool, known uint32) (n int, seen uint32)
//
// It takes four cells a turn.
TEXT ·parseEights(SB), NOSPLIT, $0-140
	MOVD  mantissas_base+0(FP), R0
	MOVD  mantissas_len+8(FP), R1
	MOVD  text_base+24(FP), R2
	MOVD  starts_base+48(FP), R3
	MOVD  ends_base+72(FP), R4
	MOVD  null_base+96(FP), R5
	MOVWU known+120(FP), R7
	MVN   R7, R7
	VDUP  R7, V16.S4
	VMOVI $0x30, V17.B16
	VMOVI $9, V18.B16
	EACH(const_smallZero-1, V19.S4)
	EACH(const_smallZero, V20.S4)
	EACH(const_smallDigits, V21.S4)
	EACH(0xff, V22.S4)
	EACH(1, V23.S4)
	EACH((10<<8)+1, V24.H8)
	EACH((100<<16)+1, V25.S4)
	VMOVI $0, V26.B16
	VMOVI $0, V27.B16 // the shapes seen
	MOVD  ZR, R6

four:
	CELLS(0, R9)
	CELLS(8, R10)
	FMOVD  R9, F0
	VMOV   R10, V0.D[1]
	VEOR   V17.B16, V0.B16, V0.B16
	VLD1.P 16(R3), [V1.S4]
	VLD1.P 16(R4), [V2.S4]
	VSUB   V1.S4, V2.S4, V1.S4
	VUMIN  V19.S4, V1.S4, V1.S4 // V1: the length, and then the shape

	VAND  V22.B16, V0.B16, V2.B16
	VCMEQ V26.S4, V2.S4, V2.S4
	VAND  V20.B16, V2.B16, V2.B16
	VSUB  V1.S4, V21.S4, V3.S4
	VSHL  $3, V3.S4, V3.S4
	USHL_S4(3, 0, 0) // V0: the digits, with zeros in front
	VORR  V2.B16, V1.B16, V1.B16
	CBZ   R5, check
	FMOVS (R5)(R6), F2
	VUXTL V2.B8, V2.H8
	VUSHLL $4, V2.H4, V2.S4 // smallNull
	VORR  V2.B16, V1.B16, V1.B16

check:
	USHL_S4(1, 23, 1)
	VAND  V16.B16, V1.B16, V2.B16
	UQSUB_B16(18, 0, 3)
	VORR  V3.B16, V2.B16, V2.B16
	VMOV  V2.D[0], R7
	VMOV  V2.D[1], R8
	ORR   R8, R7
	CBNZ  R7, done
	VORR  V1.B16, V27.B16, V27.B16

	MUL_H8(24, 0, 0)
	VUSHR  $8, V0.H8, V0.H8
	MUL_S4(25, 0, 0)
	VUSHR  $16, V0.S4, V0.S4
	VUXTL  V0.S2, V1.D2
	VUXTL2 V0.S4, V2.D2
	VST1.P [V1.D2, V2.D2], 32(R0)
	ADD    $4, R6
	CMP    R1, R6
	BLT    four

done:
	VMOV V27.D[0], R7
	VMOV V27.D[1], R8
	ORR  R8, R7
	ORR  R7>>32, R7
	MOVD R6, n+128(FP)
	MOVW R7, seen+136(FP)
	RET
