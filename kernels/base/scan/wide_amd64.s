//go:build !purego

#include "textflag.h"

// These loops need AVX-512.

// func masksWide(blocks []Block, text []byte, targets uint32) (ascii bool)
TEXT ·masksWide(SB), NOSPLIT, $0-57
	MOVQ         blocks_base+0(FP), DI
	MOVQ         blocks_len+8(FP), CX
	MOVQ         text_base+24(FP), SI
	LEAQ         targets+48(FP), AX
	VPBROADCASTB (AX), Z0
	VPBROADCASTB 1(AX), Z1
	VPBROADCASTB 2(AX), Z2
	VPBROADCASTB 3(AX), Z3
	VPXORQ       Z8, Z8, Z8
	JMP          more

block:
	VMOVDQU64 (SI), Z4
	VPORQ     Z4, Z8, Z8
	VPCMPEQB  Z4, Z0, K1
	VPCMPEQB  Z4, Z1, K2
	VPCMPEQB  Z4, Z2, K3
	VPCMPEQB  Z4, Z3, K4
	KMOVQ     K1, (DI)
	KMOVQ     K2, 8(DI)
	KMOVQ     K3, 16(DI)
	KMOVQ     K4, 24(DI)
	ADDQ      $64, SI
	ADDQ      $32, DI

more:
	DECQ     CX
	JGE      block
	VPMOVB2M Z8, K1
	KORTESTQ K1, K1
	SETEQ    ascii+56(FP)
	VZEROUPPER
	RET

DATA bytePositions<>+0(SB)/8, $0x0706050403020100
DATA bytePositions<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA bytePositions<>+16(SB)/8, $0x1716151413121110
DATA bytePositions<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA bytePositions<>+32(SB)/8, $0x2726252423222120
DATA bytePositions<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA bytePositions<>+48(SB)/8, $0x3736353433323130
DATA bytePositions<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL bytePositions<>(SB), RODATA|NOPTR, $64

// func positionsWide(list []int32, masks []uint64, bases []int32) (n int)
//
// It stores sixteen positions at a time, and junk past the last.
TEXT ·positionsWide(SB), NOSPLIT, $0-80
	MOVQ      list_base+0(FP), DI
	MOVQ      masks_base+24(FP), SI
	MOVQ      masks_len+32(FP), CX
	MOVQ      bases_base+48(FP), R10
	VMOVDQU64 bytePositions<>(SB), Z3
	XORL      DX, DX
	JMP       more

mask:
	KMOVQ         (SI), K1
	POPCNTQ       (SI), R8
	VPCOMPRESSB.Z Z3, K1, Z0
	VPBROADCASTD  (R10), Z1
	LEAQ          (DI)(DX*4), R9
	ADDQ          R8, DX
	ADDQ          $8, SI
	ADDQ          $4, R10

sixteen:
	VPMOVZXBD X0, Z2
	VPADDD    Z1, Z2, Z2
	VMOVDQU64 Z2, (R9)
	VALIGND   $4, Z0, Z0, Z0
	ADDQ      $64, R9
	SUBQ      $16, R8
	JGT       sixteen

more:
	DECQ CX
	JGE  mask
	MOVQ DX, n+72(FP)
	VZEROUPPER
	RET
