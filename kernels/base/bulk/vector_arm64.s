//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these. They take the numbers of registers, in its order: the result is last.
#define ENCODE(code, m, n, d) WORD $(code | (m<<16) | (n<<5) | d)
#define SMIN_S4(m, n, d) ENCODE(0x4ea06c00, m, n, d)
#define SMAX_S4(m, n, d) ENCODE(0x4ea06400, m, n, d)
#define CMGT_D2(m, n, d) ENCODE(0x4ee03400, m, n, d)
#define FMIN_D2(m, n, d) ENCODE(0x4ee0f400, m, n, d)
#define FMAX_D2(m, n, d) ENCODE(0x4e60f400, m, n, d)

#define VALUES MOVD values_base+0(FP), R0; MOVD values_len+8(FP), R1; MOVD lanes_base+24(FP), R2

// func extremesInt32(values, lanes []byte)
TEXT ·extremesInt32(SB), NOSPLIT, $0-48
	VALUES
	VLD1 (R0), [V0.S4, V1.S4]
	VLD1 (R0), [V2.S4, V3.S4]

turn:
	VLD1.P 32(R0), [V8.S4, V9.S4]
	SMIN_S4(8, 0, 0); SMIN_S4(9, 1, 1)
	SMAX_S4(8, 2, 2); SMAX_S4(9, 3, 3)
	SUB    $32, R1
	CBNZ   R1, turn
	VST1   [V0.S4, V1.S4, V2.S4, V3.S4], (R2)
	RET

// Eight wide values have their least in V0 to V3, and their greatest in V4 to V7.
#define FIRST_WIDE VLD1 (R0), [V0.D2, V1.D2, V2.D2, V3.D2]; VLD1 (R0), [V4.D2, V5.D2, V6.D2, V7.D2]
#define NEXT_WIDE VLD1.P 64(R0), [V8.D2, V9.D2, V10.D2, V11.D2]; SUB $64, R1
#define STORE_WIDE VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R2); VST1 [V4.D2, V5.D2, V6.D2, V7.D2], (R2)

// REPLACE puts next in the lanes of kept where register greater is above register less.
#define REPLACE(less, greater, next, kept) CMGT_D2(less, greater, 12); VBIT V12.B16, next, kept

// func extremesInt64(values, lanes []byte)
TEXT ·extremesInt64(SB), NOSPLIT, $0-48
	VALUES
	FIRST_WIDE

turn:
	NEXT_WIDE
	REPLACE(8, 0, V8.B16, V0.B16); REPLACE(4, 8, V8.B16, V4.B16)
	REPLACE(9, 1, V9.B16, V1.B16); REPLACE(5, 9, V9.B16, V5.B16)
	REPLACE(10, 2, V10.B16, V2.B16); REPLACE(6, 10, V10.B16, V6.B16)
	REPLACE(11, 3, V11.B16, V3.B16); REPLACE(7, 11, V11.B16, V7.B16)
	CBNZ R1, turn
	STORE_WIDE
	RET

// func extremesFloat64(values, lanes []byte)
//
// FMIN and FMAX give NaN if either operand is one.
TEXT ·extremesFloat64(SB), NOSPLIT, $0-48
	VALUES
	FIRST_WIDE

turn:
	NEXT_WIDE
	FMIN_D2(8, 0, 0); FMIN_D2(9, 1, 1); FMIN_D2(10, 2, 2); FMIN_D2(11, 3, 3)
	FMAX_D2(8, 4, 4); FMAX_D2(9, 5, 5); FMAX_D2(10, 6, 6); FMAX_D2(11, 7, 7)
	CBNZ R1, turn
	STORE_WIDE
	RET

// func lengthsVector(starts, ends []int32, sums *[4]int, longests *[8]int32)
TEXT ·lengthsVector(SB), NOSPLIT, $0-64
	MOVD  starts_base+0(FP), R0
	MOVD  starts_len+8(FP), R1
	MOVD  ends_base+24(FP), R2
	VMOVI $0, V0.B16
	VMOVI $0, V1.B16
	VMOVI $0, V2.B16
	VMOVI $0, V3.B16

turn:
	VLD1.P  32(R0), [V4.S4, V5.S4]
	VLD1.P  32(R2), [V6.S4, V7.S4]
	VSUB    V4.S4, V6.S4, V4.S4
	VSUB    V5.S4, V7.S4, V5.S4
	VUMAX   V4.S4, V2.S4, V2.S4
	VUMAX   V5.S4, V3.S4, V3.S4
	VADD    V5.S4, V4.S4, V4.S4 // Two lengths fit in a lane with no sign.
	VUADDW  V4.S2, V0.D2, V0.D2
	VUADDW2 V4.S4, V1.D2, V1.D2
	SUB     $8, R1
	CBNZ    R1, turn
	MOVD    sums+48(FP), R0
	VST1    [V0.D2, V1.D2], (R0)
	MOVD    longests+56(FP), R0
	VST1    [V2.S4, V3.S4], (R0)
	RET

// PAIRS loads the bounds of the next two spans.
#define PAIRS(first, second) VLD1.P (R4)(R5), first; VLD1.P (R4)(R5), second

// func spansVector(starts, ends []int32, empty []bool, bounds []int32, stride int)
TEXT ·spansVector(SB), NOSPLIT, $0-104
	MOVD  starts_base+0(FP), R0
	MOVD  starts_len+8(FP), R1
	MOVD  ends_base+24(FP), R2
	MOVD  empty_base+48(FP), R3
	MOVD  bounds_base+72(FP), R4
	MOVD  stride+96(FP), R5
	LSL   $2, R5
	MOVD  $1, R6
	VDUP  R6, V16.S4
	VMOVI $1, V17.B16

turn:
	PAIRS([V0.D1], V0.D[1])
	PAIRS([V1.D1], V1.D[1])
	PAIRS([V2.D1], V2.D[1])
	PAIRS([V3.D1], V3.D[1])
	VUZP1   V1.S4, V0.S4, V4.S4
	VUZP1   V3.S4, V2.S4, V5.S4
	VUZP2   V1.S4, V0.S4, V6.S4
	VUZP2   V3.S4, V2.S4, V7.S4
	VADD    V16.S4, V4.S4, V4.S4
	VADD    V16.S4, V5.S4, V5.S4
	SMIN_S4(6, 4, 4); SMIN_S4(7, 5, 5)
	VST1.P  [V4.S4, V5.S4], 32(R0)
	VST1.P  [V6.S4, V7.S4], 32(R2)
	VCMEQ   V6.S4, V4.S4, V4.S4
	VCMEQ   V7.S4, V5.S4, V5.S4
	VUZP1   V5.H8, V4.H8, V4.H8
	VUZP1   V4.B16, V4.B16, V4.B16
	VAND    V17.B16, V4.B16, V4.B16
	FMOVD.P F4, 8(R3)
	SUB     $8, R1
	CBNZ    R1, turn
	RET

// func ranksVector(ranks []int32, flags []bool) (next int32)
TEXT ·ranksVector(SB), NOSPLIT, $0-52
	MOVD  ranks_base+0(FP), R0
	MOVD  flags_base+24(FP), R1
	MOVD  flags_len+32(FP), R2
	MOVD  $0x0101010101010101, R3
	MOVD  $-1, R4 // the last rank given
	VMOVI $255, V16.B16

turn:
	// Multiplying leaves in each byte the sum of the flags up to it.
	MOVD    (R1), R5
	FMOVD.P 8(R1), F2
	MUL     R3, R5
	FMOVD   R5, F0
	VDUP    R4, V4.S4
	ADD     R5>>56, R4
	VUXTL   V0.B8, V0.H8
	VUADDW2 V0.H8, V4.S4, V1.S4
	VUADDW  V0.H4, V4.S4, V0.S4
	VUXTL   V2.B8, V2.H8
	VUADDW2 V2.H8, V16.S4, V3.S4
	VUADDW  V2.H4, V16.S4, V2.S4
	VORR    V2.B16, V0.B16, V0.B16
	VORR    V3.B16, V1.B16, V1.B16
	VST1.P  [V0.S4, V1.S4], 32(R0)
	SUB     $8, R2
	CBNZ    R2, turn
	ADD     $1, R4
	MOVW    R4, next+48(FP)
	RET

// COLUMN stores the spans that end in register number and start after before.
// It leaves in flags all ones for those that are empty.
#define COLUMN(before, ends, number, flags) \
	VADD V16.S4, before, V8.S4; SMIN_S4(number, 8, 8); \
	VST1.P [V8.S4], (R10)(R3); VST1.P [ends], (R11)(R3); \
	VCMEQ ends, V8.S4, flags

// func tableVector(t *Table, firsts, ends []int32, width int)
//
// Each turn transposes four fields of four rows.
//
//	R0 to R2    the row in starts, ends and empty     R3, R4  their pitches in bytes
//	R10 to R12  the column in those                   R7, R9  the row's first field, and its next
TEXT ·tableVector(SB), NOSPLIT, $0-64
	MOVD  t+0(FP), R5
	MOVD  Table_starts(R5), R0
	MOVD  Table_ends(R5), R1
	MOVD  Table_empty(R5), R2
	MOVD  Table_pitch(R5), R3
	MOVD  Table_flagPitch(R5), R4
	MOVD  firsts_base+8(FP), R5
	MOVD  firsts_len+16(FP), R6
	MOVD  ends_base+32(FP), R7
	MOVD  width+56(FP), R8
	LSL   $2, R3
	LSL   $2, R8
	MOVD  $1, R9
	VDUP  R9, V16.S4
	VMOVI $1, V17.B16

rows:
	VLD1.P 16(R5), [V9.S4] // V9: the end of the field before
	VSUB   V16.S4, V9.S4, V9.S4
	MOVD   R7, R9
	ADD    R8, R7, R14
	MOVD   R0, R10
	MOVD   R1, R11
	MOVD   R2, R12

fields:
	MOVD   R9, R13
	VLD1.P (R13)(R8), [V0.S4]
	VLD1.P (R13)(R8), [V1.S4]
	VLD1.P (R13)(R8), [V2.S4]
	VLD1   (R13), [V3.S4]
	VTRN1  V1.S4, V0.S4, V4.S4
	VTRN2  V1.S4, V0.S4, V5.S4
	VTRN1  V3.S4, V2.S4, V6.S4
	VTRN2  V3.S4, V2.S4, V7.S4
	VZIP1  V6.D2, V4.D2, V0.D2
	VZIP1  V7.D2, V5.D2, V1.D2
	VZIP2  V6.D2, V4.D2, V2.D2
	COLUMN(V9.S4, V0.S4, 0, V10.S4)
	VZIP2  V7.D2, V5.D2, V9.D2
	COLUMN(V0.S4, V1.S4, 1, V11.S4)
	COLUMN(V1.S4, V2.S4, 2, V12.S4)
	COLUMN(V2.S4, V9.S4, 9, V13.S4)

	VUZP1  V11.H8, V10.H8, V10.H8
	VUZP1  V13.H8, V12.H8, V12.H8
	VUZP1  V12.B16, V10.B16, V10.B16
	VAND   V17.B16, V10.B16, V10.B16
	VST1.P V10.S[0], (R12)(R4)
	VST1.P V10.S[1], (R12)(R4)
	VST1.P V10.S[2], (R12)(R4)
	VST1.P V10.S[3], (R12)(R4)
	ADD    $16, R9
	CMP    R14, R9
	BLO    fields
	ADD    $16, R0
	ADD    $16, R1
	ADD    $4, R2
	ADD    R8<<2, R7
	SUB    $4, R6
	CBNZ   R6, rows
	RET
