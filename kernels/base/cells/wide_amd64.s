//go:build !purego

#include "textflag.h"

// These loops need AVX-512. Each 64-bit lane holds one row.

#define CONSTANT(name, value) DATA name<>(SB)/8, value; GLOBL name<>(SB), RODATA|NOPTR, $8
#define BROADCAST(value, lanes) MOVQ value, AX; VPBROADCASTQ AX, lanes

// BYTES fills the lanes with the bytes of a word, the lowest first.
#define BYTES(value, lanes) MOVQ value, AX; VMOVQ AX, X0; VPMOVZXBQ X0, lanes

// ROWS fills the 32-bit lanes of Y15 with the numbers of the eight rows from CX.
#define ROWS \
	MOVQ $0x0706050403020100, AX; VMOVQ AX, X15; VPMOVZXBD X15, Y15; \
	VPBROADCASTD CX, Y0; VPADDD Y0, Y15, Y15

// LIST appends the rows in a mask to the DX at R13, and moves on to the next eight.
#define LIST(mask) \
	VPCOMPRESSD.Z Y15, mask, Y0; VMOVDQU Y0, (R13)(DX*4); \
	KMOVB mask, AX; POPCNTL AX, AX; ADDQ AX, DX; \
	VPADDD.BCST eight<>(SB), Y15, Y15; ADDQ $8, CX

CONSTANT(one, $1)
CONSTANT(eight, $8)
CONSTANT(window, $24)
CONSTANT(windowBits, $192)
CONSTANT(wordBits, $64)
CONSTANT(lowByte, $0xff)
CONSTANT(minus, $0x1d) // '-' ^ '0'
CONSTANT(scaleBits, $31)
CONSTANT(hasMark, $32)
CONSTANT(myriad, $10000)
CONSTANT(eightDigits, $100000000)
CONSTANT(greatestTop, $921)

#define ZEROS     Z31 // '0' in each byte
#define MARK      Z30
#define NINES     Z29
#define TENS      Z28
#define HUNDREDS  Z27
#define WEIGHTS0  Z26 // for each byte of the window, 32 and the number of bytes after it
#define WEIGHTS1  Z25
#define WEIGHTS2  Z24
#define KNOWN0    Z23
#define KNOWN1    Z22
#define KNOWN2    Z21
#define KNOWN3    Z20
#define PICKFIRST Z19 // the first two words of four cells
#define PICKLAST  Z18
#define WHOLES    Z17
#define SCALES    Z16
#define ALLBITS   Z14
#define NOTHING   Z13
#define ONE       Z12

// LOAD puts the windows of two rows in a register, with a word to spare after each.
#define LOAD(offset, y, z) \
	MOVL offset(R11)(CX*4), AX; MOVL (offset+4)(R11)(CX*4), BX; \
	VMOVDQU -24(SI)(AX*1), y; VINSERTI64X4 $1, -24(SI)(BX*1), z, z

// SPLIT turns the position of a bit of the window, in Z4, into its positions from each word: Z4 to Z6.
#define SPLIT VPSUBQ.BCST wordBits<>(SB), Z4, Z5; VPSUBQ.BCST wordBits<>(SB), Z5, Z6

// BYTE_AT gives the byte at those positions, in Z7. A negative shift leaves nothing.
#define BYTE_AT \
	VPSRLVQ Z4, Z0, Z7; VPSRLVQ Z5, Z1, Z8; VPSRLVQ Z6, Z2, Z9; \
	VPTERNLOGQ $0xfe, Z9, Z8, Z7; VPANDQ.BCST lowByte<>(SB), Z7, Z7

// MASKS turns the positions into masks of the bits from there on.
#define MASKS \
	VPMAXSQ NOTHING, Z5, Z5; VPMAXSQ NOTHING, Z6, Z6; \
	VPSLLVQ Z4, ALLBITS, Z4; VPSLLVQ Z5, ALLBITS, Z5; VPSLLVQ Z6, ALLBITS, Z6

#define EIGHT_DIGITS(z) \
	VPMADDUBSW TENS, z, z; VPMADDWD HUNDREDS, z, z; \
	VPSRLQ $32, z, Z0; VPMULUDQ.BCST myriad<>(SB), z, z; VPADDQ Z0, z, z

// UNITE adds the bits of all the lanes of z to a word in memory.
#define UNITE(z, to) \
	VALIGNQ $4, z, z, Z0; VPORQ Z0, z, z; VALIGNQ $2, z, z, Z0; VPORQ Z0, z, z; \
	VALIGNQ $1, z, z, Z0; VPORQ Z0, z, Z0; VMOVQ X0, AX; ORQ AX, to

// func parseWideVector(mantissas []int64, scales []uint8, text []byte, starts, ends []int32, null []bool, left []int32, first int, known *shapes, seen *shapeSet, mark uint64, mostDigits int) (n int)
//
// A cell's window is the 24 bytes up to its end, as three words. What comes before its digits
// is cleared, those before the mark move up to close the gap, and each word is added up.
TEXT ·parseWideVector(SB), NOSPLIT, $0-216
	BROADCAST($0x3030303030303030, ZEROS)
	BROADCAST($0x0909090909090909, NINES)
	BROADCAST($0x010a010a010a010a, TENS)
	BROADCAST($0x0001006400010064, HUNDREDS)
	BROADCAST($0x3031323334353637, WEIGHTS0)
	BROADCAST($0x28292a2b2c2d2e2f, WEIGHTS1)
	BROADCAST($0x2021222324252627, WEIGHTS2)
	BROADCAST($-1, ALLBITS)
	BROADCAST($1, ONE)
	BYTES($0x0d0905010c080400, PICKFIRST)
	BYTES($0x0e0a06020e0a0602, PICKLAST)
	MOVQ         mark+192(FP), AX
	VPBROADCASTB AX, MARK
	MOVQ         known+176(FP), AX
	VMOVDQU64    (AX), KNOWN0
	VMOVDQU64    64(AX), KNOWN1
	VMOVDQU64    128(AX), KNOWN2
	VMOVDQU64    192(AX), KNOWN3
	VPXORQ       NOTHING, NOTHING, NOTHING
	VPXORQ       WHOLES, WHOLES, WHOLES
	VPXORQ       SCALES, SCALES, SCALES

	MOVQ mantissas_base+0(FP), DI
	MOVQ mantissas_len+8(FP), R8
	MOVQ scales_base+24(FP), R9
	MOVQ text_base+48(FP), SI
	MOVQ starts_base+72(FP), R10
	MOVQ ends_base+96(FP), R11
	MOVQ null_base+120(FP), R12
	MOVQ left_base+144(FP), R13
	MOVQ first+168(FP), CX
	XORL DX, DX
	ROWS

eight:
	KXORB     K6, K6, K6 // K6: null
	TESTQ     R12, R12
	JZ        lengths
	VPMOVZXBQ (R12)(CX*1), Z0
	VPTESTMQ  Z0, Z0, K6

lengths:
	VPMOVZXDQ    (R11)(CX*4), Z10
	VPCMPUQ.BCST $1, window<>(SB), Z10, K1
	KORTESTB     K1, K1
	JNZ          early
	VPMOVZXDQ    (R10)(CX*4), Z0
	VPSUBQ       Z0, Z10, Z10                  // Z10: the length, and then the digits before the mark
	KNOTB        K6, K7
	VPCMPUQ.BCST $2, window<>(SB), Z10, K7, K7 // K7: the rows that are taken

	LOAD(0, Y0, Z0); LOAD(8, Y1, Z1); LOAD(16, Y2, Z2); LOAD(24, Y3, Z3)
	VMOVDQA64  Z0, Z4
	VMOVDQA64  Z2, Z5
	VPERMT2Q   Z1, PICKFIRST, Z4
	VPERMT2Q   Z3, PICKFIRST, Z5
	VPERMT2Q   Z1, PICKLAST, Z0
	VPERMT2Q   Z3, PICKLAST, Z2
	VSHUFI64X2 $0x44, Z2, Z0, Z2
	VSHUFI64X2 $0x44, Z5, Z4, Z0
	VSHUFI64X2 $0xee, Z5, Z4, Z1
	VPXORQ     ZEROS, Z0, Z0 // Z0 to Z2: the window
	VPXORQ     ZEROS, Z1, Z1
	VPXORQ     ZEROS, Z2, Z2

	VPBROADCASTQ  windowBits<>(SB), Z3
	VPSLLQ        $3, Z10, Z4
	VPSUBQ        Z4, Z3, Z4
	SPLIT
	BYTE_AT
	VPCMPEQQ.BCST minus<>(SB), Z7, K5 // K5: negative
	VPSUBQ        ONE, Z10, K5, Z10
	VPADDQ.BCST   eight<>(SB), Z4, K5, Z4
	SPLIT
	BYTE_AT
	VPTESTNMQ     Z7, Z7, K4          // K4: a leading zero
	MASKS
	VPANDQ        Z4, Z0, Z0
	VPANDQ        Z5, Z1, Z1
	VPANDQ        Z6, Z2, Z2

	// A second mark spoils the scale, and is left among the digits.
	VPCMPEQB      MARK, Z0, K1
	VPCMPEQB      MARK, Z1, K2
	VPCMPEQB      MARK, Z2, K3
	VMOVDQU8.Z    WEIGHTS0, K1, Z11
	VPADDB        WEIGHTS1, Z11, K2, Z11
	VPADDB        WEIGHTS2, Z11, K3, Z11
	VPSADBW       NOTHING, Z11, Z11
	VPTESTMQ      Z11, Z11, K3               // K3: has a mark
	VPCMPUQ.BCST  $4, hasMark<>(SB), Z11, K7, K7 // It is not the last byte.
	VPANDQ.BCST   scaleBits<>(SB), Z11, Z11  // Z11: the scale
	VPSUBQ        ONE, Z10, K3, Z10
	VPCMPUQ.BCST  $2, mostDigits+200(FP), Z10, K7, K7
	VPSUBQ        Z11, Z10, Z10
	VPCMPGTQ      NOTHING, Z10, K7, K7

	VPSLLQ     $3, Z11, Z4
	VPSUBQ.Z   Z4, Z3, K3, Z4
	SPLIT
	MASKS
	VPSLLQ     $8, Z0, Z7
	VPSHLDQ    $8, Z0, Z1, Z8
	VPSHLDQ    $8, Z1, Z2, Z9
	VPTERNLOGQ $0xca, Z7, Z0, Z4 // Z4 to Z6: the digits
	VPTERNLOGQ $0xca, Z8, Z1, Z5
	VPTERNLOGQ $0xca, Z9, Z2, Z6
	VPMAXUB    Z4, Z5, Z0
	VPMAXUB    Z6, Z0, Z0
	VPSUBUSB   NINES, Z0, Z0
	VPTESTNMQ  Z0, Z0, K7, K7

	EIGHT_DIGITS(Z4)
	EIGHT_DIGITS(Z5)
	EIGHT_DIGITS(Z6)
	VPCMPUQ.BCST  $2, greatestTop<>(SB), Z4, K7, K7
	VPMULUDQ.BCST eightDigits<>(SB), Z4, Z4
	VPADDQ        Z5, Z4, Z4
	VPMULLQ.BCST  eightDigits<>(SB), Z4, Z7
	VPADDQ        Z6, Z7, Z4
	VPTESTNMQ     Z4, Z4, K5, K1 // minus zero
	KANDNB        K7, K1, K7
	VPSUBQ        Z4, NOTHING, K5, Z4

	VPADDQ        Z10, Z10, Z10
	VPADDQ        ONE, Z10, K4, Z10 // Z10: the position in shapes
	VMOVDQA64     Z10, Z0
	VMOVDQA64     Z10, Z1
	VPERMI2D      KNOWN1, KNOWN0, Z0
	VPERMI2D      KNOWN3, KNOWN2, Z1
	VPTESTMQ.BCST hasMark<>(SB), Z10, K1
	VMOVDQA64     Z1, K1, Z0
	VPSLLVQ       Z11, ONE, Z1
	VPTESTMQ      Z1, Z0, K7, K7
	VPSLLVQ       Z10, ONE, Z0
	VPORQ         Z0, WHOLES, K7, WHOLES
	VPORQ         Z1, SCALES, K7, SCALES

store:
	VMOVDQA64.Z Z4, K7, Z4
	VMOVDQU64   Z4, (DI)(CX*8)
	VPMOVQB.Z   Z11, K7, X0
	VMOVQ       X0, (R9)(CX*1)
	KXNORB      K6, K7, K1
	LIST(K1)
	CMPQ        CX, R8
	JLT         eight

	MOVQ seen+184(FP), BX
	UNITE(WHOLES, (BX))
	UNITE(SCALES, 8(BX))
	MOVQ DX, n+208(FP)
	VZEROUPPER
	RET

early:
	// A window would start before the text.
	KXORB K7, K7, K7
	JMP   store

CONSTANT(fifteenDigits, $1000000000000000)
CONSTANT(wholeFloats, $0x20000000000000)
CONSTANT(lowBits, $0x7ff)
CONSTANT(magnitude, $0x7fffffffffffffff)
CONSTANT(sixteen, $16)
CONSTANT(margin, $0.499999)
CONSTANT(longWhole, $1e15)

// func exactFloatsVector(mantissas []int64, scales []uint8, unsure []int32, powers *[32]float64) (n int)
TEXT ·exactFloatsVector(SB), NOSPLIT, $0-88
	MOVQ      mantissas_base+0(FP), DI
	MOVQ      mantissas_len+8(FP), R8
	MOVQ      scales_base+24(FP), R9
	MOVQ      unsure_base+48(FP), R13
	MOVQ      powers+72(FP), AX
	VMOVUPD   (AX), Z16
	VMOVUPD   64(AX), Z17
	VMOVUPD   128(AX), Z18
	XORL      CX, CX
	XORL      DX, DX
	ROWS
	JMP       more

eight:
	VPMOVZXBQ     (R9)(CX*1), Z1
	VPTESTNMQ     Z1, Z1, K2
	VPTESTMQ.BCST sixteen<>(SB), Z1, K1
	VMOVDQA64     Z1, Z2
	VPERMI2PD     Z17, Z16, Z2
	VPERMPD       Z18, Z1, K1, Z2 // Z2: the power of ten

	VMOVDQU64    (DI)(CX*8), Z3
	VPABSQ       Z3, Z0
	VPCMPUQ.BCST $1, wholeFloats<>(SB), Z0, K2, K2
	VPCMPUQ.BCST $5, fifteenDigits<>(SB), Z0, K1
	KANDNB       K1, K2, K1 // K1: one division is not enough

	VPANDQ.BCST.Z lowBits<>(SB), Z3, K1, Z4
	VPSUBQ        Z4, Z3, Z3
	VCVTQQ2PD     Z3, Z3     // Z3: high
	VCVTQQ2PD     Z4, Z4     // Z4: low
	VDIVPD        Z2, Z3, Z5 // Z5: f
	VMOVAPD       Z3, Z6
	VFNMADD231PD  Z2, Z5, Z6
	VADDPD        Z4, Z6, Z6
	VDIVPD        Z2, Z6, Z6
	VADDPD        Z6, Z5, K1, Z5
	VMOVUPD       Z5, (DI)(CX*8)

	VFNMADD231PD Z2, Z5, Z3
	VADDPD       Z4, Z3, Z3
	VPANDQ.BCST  magnitude<>(SB), Z3, Z3 // Z3: the residue
	VPANDQ.BCST  magnitude<>(SB), Z5, Z5
	VPSUBQ.BCST  one<>(SB), Z5, K1, Z6
	VSUBPD.Z     Z6, Z5, K1, Z6          // Z6: the gap
	VMULPD.BCST  margin<>(SB), Z6, Z6
	VMULPD       Z2, Z6, Z6
	VMINPD.BCST  margin<>(SB), Z6, Z6
	VCMPPD       $1, Z6, Z3, K2
	VCMPPD.BCST  $1, longWhole<>(SB), Z5, K2, K2
	KANDNB       K1, K2, K1
	LIST(K1)

more:
	CMPQ CX, R8
	JLT  eight
	MOVQ DX, n+80(FP)
	VZEROUPPER
	RET
