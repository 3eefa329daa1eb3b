//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MIX hashes from into to with three rounds of AES, under the seeds in X14 and X13.
// After two, some bytes of a key would have reached only one byte of its hash.
#define MIX(from, to) \
	VPXOR X14, from, to; VAESENC X13, to, to; VAESENC X14, to, to; VAESENC X13, to, to

#define SEEDS VMOVDQU ·seed+0(SB), X14; VMOVDQU ·seed+16(SB), X13

// func hashKeysVector(keys []Key)
TEXT ·hashKeysVector(SB), NOSPLIT, $0-24
	MOVQ keys_base+0(FP), DI
	MOVQ keys_len+8(FP), CX
	SEEDS

key:
	// Two loads, as the key may have just been stored in halves.
	VMOVQ     Key_low(DI), X0
	VPINSRD   $2, Key_high(DI), X0, X0
	MIX(X0, X1)
	VPSHUFD   $0xaa, X0, X2
	VBLENDVPS X2, X2, X1, X1       // A long key's high is its hash.
	VPBLENDD  $8, X1, X0, X0
	VMOVDQU   X0, (DI)
	ADDQ      $16, DI
	DECQ      CX
	JNE       key
	RET

// MASK turns the length in BX into fullMask, which R12 has, if the span is a full key.
#define MASK \
	LEAL -const_fullBytes(BX), DX; SHLL $8, DX; ORB (const_fullBytes-1)(SI)(AX*1), DX; \
	SUBL $const_leastFull, DX; CMPL DX, $(128-const_leastFull); CMOVLCS R12, BX

// SHORT stores the key of a span that is not long, and counts it.
#define SHORT \
	SHLL $6, BX; VMOVDQU (SI)(AX*1), X0; \
	VPAND lengthMask_keep(R10)(BX*1), X0, X0; VPOR lengthMask_tag(R10)(BX*1), X0, X0; \
	MIX(X0, X1); VPBLENDD $8, X1, X0, X0; VMOVDQU X0, (DI); ADDQ $16, DI; INCQ CX

// func encodeSpansVector(keys []Key, text []byte, starts, ends []int32)
//
//	R8, R9   the ends of starts and ends    CX   minus the number of spans left
//	AX, BX   a span's start and length      R10  lengthMasks
TEXT ·encodeSpansVector(SB), NOSPLIT, $0-96
	MOVQ keys_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ starts_len+56(FP), CX
	MOVQ starts_base+48(FP), R8
	MOVQ ends_base+72(FP), R9
	LEAQ (R8)(CX*4), R8
	LEAQ (R9)(CX*4), R9
	NEGQ CX
	LEAQ ·lengthMasks(SB), R10
	SEEDS
	PCALIGN $32

short:
	MOVL     (R8)(CX*4), AX
	MOVL     (R9)(CX*4), BX
	SUBL     AX, BX
	CMPL     BX, $const_shortBytes
	JHI      longer
	SHORT
	JNE      short
	RET

longer:
	MOVL    $const_fullMask, R12
	PCALIGN $32

full:
	MOVL (R8)(CX*4), AX
	MOVL (R9)(CX*4), BX
	SUBL AX, BX
	CMPL BX, $const_fullBytes
	JHI  mixed
	MASK
	CMPL BX, $const_fullBytes
	JEQ  mixed
	SHORT
	JNE  full
	RET

	// From the first long key on, each is made both ways, since lengths are hard to predict.
mixed:
	VPCMPEQD X12, X12, X12
	VPSLLD   $31, X12, X12
	PCALIGN  $32

either:
	MOVL      (R8)(CX*4), AX
	MOVL      (R9)(CX*4), BX
	SUBL      AX, BX
	CMPL      BX, $const_mediumBytes
	JHI       long
	VMOVDQU   (SI)(AX*1), X0
	VMOVDQU   16(SI)(AX*1), X2
	MOVL      BX, R11
	MASK
	SHLQ      $const_lengthBits, AX
	ORQ       R11, AX
	SHLL      $6, BX
	VPAND     lengthMask_keep(R10)(BX*1), X0, X0
	VPAND     (lengthMask_keep+16)(R10)(BX*1), X2, X2
	VPOR      lengthMask_tag(R10)(BX*1), X0, X0
	MIX(X0, X1)
	VPBLENDD  $8, X1, X0, X0
	VPXOR     X1, X2, X2
	MIX(X2, X2)
	VPOR      X12, X2, X2
	VPSHUFD   $0, X2, X2
	VPINSRQ   $0, AX, X2, X2
	VMOVDQU   lengthMask_isLong(R10)(BX*1), X3
	VBLENDVPS X3, X2, X0, X0

store:
	VMOVDQU X0, (DI)
	ADDQ    $16, DI
	INCQ    CX
	JNE     either
	RET

	// X1 and X2 take in 32 bytes at a turn. The last turn ends where the text does.
long:
	LEAQ  (SI)(AX*1), DX
	LEAQ  -32(DX)(BX*1), R11
	VMOVD BX, X1
	VPXOR X2, X2, X2
	MIX(X1, X1)

bytes:
	VPXOR (DX), X1, X1
	VPXOR 16(DX), X2, X2
	MIX(X1, X1)
	MIX(X2, X2)
	ADDQ  $32, DX
	CMPQ  DX, R11
	JCS   bytes
	VPXOR (R11), X1, X1
	VPXOR 16(R11), X2, X2
	MIX(X1, X1)
	MIX(X2, X2)
	MIX(X2, X2)
	VPXOR X1, X2, X2

	VPOR    X12, X2, X2
	VPSHUFD $0, X2, X2
	SHLQ    $const_lengthBits, AX
	ORQ     BX, AX
	VPINSRQ $0, AX, X2, X0
	JMP     store
