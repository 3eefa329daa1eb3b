//go:build !purego

#include "textflag.h"

// TARGETS fills V0 to V3 with the four bytes of R3.
#define TARGETS \
	VDUP R3, V0.B16; LSR $8, R3; \
	VDUP R3, V1.B16; LSR $8, R3; \
	VDUP R3, V2.B16; LSR $8, R3; \
	VDUP R3, V3.B16

// STORE_MASK stores a bit for each of the 64 flags in V8 to V11. Each keeps the
// bit of its place among eight (V16), and pairwise sums fold eight into a byte.
#define STORE_MASK \
	VAND V16.B16, V8.B16, V8.B16; VAND V16.B16, V9.B16, V9.B16; \
	VAND V16.B16, V10.B16, V10.B16; VAND V16.B16, V11.B16, V11.B16; \
	VADDP V9.B16, V8.B16, V8.B16; \
	VADDP V11.B16, V10.B16, V10.B16; \
	VADDP V10.B16, V8.B16, V8.B16; \
	VADDP V8.B16, V8.B16, V8.B16; \
	FMOVD.P F8, 8(R0)

// MASK stores where the 64 bytes of V4 to V7 equal target.
#define MASK(target) \
	VCMEQ V4.B16, target, V8.B16; VCMEQ V5.B16, target, V9.B16; \
	VCMEQ V6.B16, target, V10.B16; VCMEQ V7.B16, target, V11.B16; \
	STORE_MASK

// func masksVector(blocks []Block, text []byte, targets uint32) (ascii bool)
TEXT ·masksVector(SB), NOSPLIT, $0-57
	MOVD  blocks_base+0(FP), R0
	MOVD  blocks_len+8(FP), R1
	MOVD  text_base+24(FP), R2
	MOVWU targets+48(FP), R3
	TARGETS
	MOVD  $0x8040201008040201, R3
	VDUP  R3, V16.D2
	VEOR  V17.B16, V17.B16, V17.B16
	CBZ   R1, done

block:
	VLD1.P 64(R2), [V4.B16, V5.B16, V6.B16, V7.B16]
	VORR   V4.B16, V5.B16, V8.B16
	VORR   V6.B16, V7.B16, V9.B16
	VORR   V8.B16, V17.B16, V17.B16
	VORR   V9.B16, V17.B16, V17.B16
	MASK(V0.B16)
	MASK(V1.B16)
	MASK(V2.B16)
	MASK(V3.B16)
	SUB    $1, R1
	CBNZ   R1, block

done:
	VMOV V17.D[0], R3
	VMOV V17.D[1], R4
	ORR  R4, R3
	TST  $0x8080808080808080, R3
	CSET EQ, R3
	MOVB R3, ascii+56(FP)
	RET

// POSITION stores the lowest bit of R4 and clears it. Past the last bit it
// stores junk, which costs less than a branch.
#define POSITION \
	RBIT R4, R6; CLZ R6, R6; SUB $1, R4, R7; AND R7, R4; ADD R3, R6; MOVW.P R6, 4(R8)

// func positionsVector(list []int32, masks []uint64, bases []int32) (n int)
TEXT ·positionsVector(SB), NOSPLIT, $0-80
	MOVD list_base+0(FP), R0
	MOVD masks_base+24(FP), R1
	MOVD masks_len+32(FP), R2
	MOVD bases_base+48(FP), R10
	MOVD ZR, R9
	CBZ  R2, done

mask:
	MOVD.P  8(R1), R4
	MOVW.P  4(R10), R3
	ADD     R9<<2, R0, R8
	FMOVD   R4, F0
	VCNT    V0.B8, V0.B8
	VUADDLV V0.B8, V0
	FMOVD   F0, R5
	ADD     R5, R9

seven:
	POSITION
	POSITION
	POSITION
	POSITION
	POSITION
	POSITION
	POSITION
	CBNZ R4, seven
	SUB  $1, R2
	CBNZ R2, mask

done:
	MOVD R9, n+72(FP)
	RET

// func containsVector(found []bool, text []byte, starts, ends []int32, targets uint32) (anyEmpty bool)
TEXT ·containsVector(SB), NOSPLIT, $0-105
	MOVD  found_base+0(FP), R0
	MOVD  found_len+8(FP), R1
	MOVD  text_base+24(FP), R2
	MOVD  starts_base+48(FP), R4
	MOVD  ends_base+72(FP), R5
	MOVWU targets+96(FP), R3
	TARGETS
	MOVD  ZR, R9
	CBZ   R1, done

span:
	MOVWU.P 4(R4), R6
	MOVWU.P 4(R5), R7
	SUB     R6, R7
	ADD     R2, R6
	SUB     $1, R7, R8 // negative for an empty span
	ORR     R8, R9

bytes:
	VLD1.P 16(R6), [V4.B16]
	VCMEQ  V4.B16, V0.B16, V5.B16
	VCMEQ  V4.B16, V1.B16, V6.B16
	VCMEQ  V4.B16, V2.B16, V7.B16
	VCMEQ  V4.B16, V3.B16, V4.B16
	VORR   V5.B16, V6.B16, V5.B16
	VORR   V7.B16, V4.B16, V4.B16
	VORR   V5.B16, V4.B16, V4.B16

	// R8 becomes the place of the first match, or 16.
	VMOV V4.D[0], R8
	VMOV V4.D[1], R10
	RBIT R8, R8
	CLZ  R8, R8
	RBIT R10, R10
	CLZ  R10, R10
	ADD  $64, R10
	CMP  $64, R8
	CSEL EQ, R10, R8, R8
	LSR  $3, R8
	CMP  $16, R8
	BNE  store
	CMP  $16, R7
	BLE  store
	SUB  $16, R7
	B    bytes

store:
	CMP    R7, R8
	CSET   LT, R8
	MOVB.P R8, 1(R0)
	SUB    $1, R1
	CBNZ   R1, span

done:
	LSR  $63, R9
	MOVB R9, anyEmpty+104(FP)
	RET

// LEAST lowers a to d by the 64 bytes that lie distance from R2.
#define LEAST(distance, a, b, c, d) \
	ADD distance, R2, R7; VLD1 (R7), [V0.B16, V1.B16, V2.B16, V3.B16]; \
	VUMIN V0.B16, a, a; VUMIN V1.B16, b, b; VUMIN V2.B16, c, c; VUMIN V3.B16, d, d

// MINIMUM turns before into flags: where it equals here, and after is greater.
#define MINIMUM(here, before, after) \
	VCMEQ here, before, before; VUMIN here, after, V0.B16; VCMEQ V0.B16, after, after; \
	VAND before, after, after; VEOR after, before, before

// func minimaVector(masks []uint64, text []byte, middle, radius int)
TEXT ·minimaVector(SB), NOSPLIT, $0-64
	MOVD masks_base+0(FP), R0
	MOVD masks_len+8(FP), R1
	MOVD text_base+24(FP), R2
	MOVD middle+48(FP), R3
	MOVD radius+56(FP), R4
	ADD  R4, R2
	NEG  R3, R5
	NEG  R4, R6
	MOVD $0x8040201008040201, R7
	VDUP R7, V16.D2

block:
	VLD1 (R2), [V4.B16, V5.B16, V6.B16, V7.B16]
	VLD1 (R2), [V8.B16, V9.B16, V10.B16, V11.B16]
	LEAST($-1, V8.B16, V9.B16, V10.B16, V11.B16)
	LEAST(R5, V8.B16, V9.B16, V10.B16, V11.B16)
	LEAST(R6, V8.B16, V9.B16, V10.B16, V11.B16)
	ADD  $1, R2, R7
	VLD1 (R7), [V12.B16, V13.B16, V14.B16, V15.B16]
	LEAST(R3, V12.B16, V13.B16, V14.B16, V15.B16)
	LEAST(R4, V12.B16, V13.B16, V14.B16, V15.B16)
	MINIMUM(V4.B16, V8.B16, V12.B16)
	MINIMUM(V5.B16, V9.B16, V13.B16)
	MINIMUM(V6.B16, V10.B16, V14.B16)
	MINIMUM(V7.B16, V11.B16, V15.B16)
	STORE_MASK
	ADD  $64, R2
	SUB  $1, R1
	CBNZ R1, block
	RET
