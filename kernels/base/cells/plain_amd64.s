//go:build !purego

#include "textflag.h"

// Each 64-bit lane holds one cell, and goes the way that parseOne describes.

#define ONES     Y15 // 1 in each byte
#define ONE      Y14
#define LOWBYTE  Y13
#define ZEROS    Y12 // '0' in each byte
#define MARK     Y11
#define NOTHING  Y10

#define BROADCAST(value, lanes) MOVQ value, AX; VMOVQ AX, X0; VPBROADCASTQ X0, lanes
#define KEEP(value, offset) BROADCAST(value, Y0); VMOVDQU Y0, offset(SP)

#define MINUS      0
#define NINES      32
#define EIGHT      64
#define TENS       96
#define HUNDREDS   128
#define MYRIAD     160
#define KNOWN      192
#define KNOWNZERO  224

// func parseFours(mantissas []int64, scales []uint8, text []byte, starts, ends []int32, null []bool, known *[2]uint64, mark uint64) (n int)
TEXT ·parseFours(SB), NOSPLIT, $256-168
	BROADCAST($0x0101010101010101, ONES)
	BROADCAST($1, ONE)
	BROADCAST($0xff, LOWBYTE)
	BROADCAST($0x3030303030303030, ZEROS)
	BROADCAST(mark+152(FP), MARK)
	VPXOR NOTHING, NOTHING, NOTHING
	KEEP($0x2d, MINUS)
	KEEP($0x0909090909090909, NINES)
	KEEP($8, EIGHT)
	KEEP($0x010a010a010a010a, TENS)
	KEEP($0x0001006400010064, HUNDREDS)
	KEEP($10000, MYRIAD)
	MOVQ known+144(FP), BX
	KEEP((BX), KNOWN)
	KEEP(8(BX), KNOWNZERO)

	MOVQ mantissas_base+0(FP), DI
	MOVQ mantissas_len+8(FP), R8
	MOVQ scales_base+24(FP), R9
	MOVQ text_base+48(FP), SI
	MOVQ starts_base+72(FP), R10
	MOVQ ends_base+96(FP), R11
	MOVQ null_base+120(FP), R12
	ANDQ $-4, R8
	XORL CX, CX
	JMP  more

four:
	MOVL        (R10)(CX*4), AX
	MOVL        4(R10)(CX*4), BX
	VMOVQ       (SI)(AX*1), X0
	VMOVHPS     (SI)(BX*1), X0, X0
	MOVL        8(R10)(CX*4), AX
	MOVL        12(R10)(CX*4), BX
	VMOVQ       (SI)(AX*1), X1
	VMOVHPS     (SI)(BX*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0     // Y0: the bytes
	VMOVDQU     (R11)(CX*4), X1
	VPSUBD      (R10)(CX*4), X1, X1
	VPMOVZXDQ   X1, Y1             // Y1: their number
	VPCMPGTQ    EIGHT(SP), Y1, Y9  // Y9: what is wrong

	VPAND    LOWBYTE, Y0, Y2
	VPCMPEQQ MINUS(SP), Y2, Y2 // Y2: negative
	VPAND    EIGHT(SP), Y2, Y3
	VPSRLVQ  Y3, Y0, Y0
	VPADDQ   Y2, Y1, Y1
	VPXOR    ZEROS, Y0, Y0
	VPAND    LOWBYTE, Y0, Y3
	VPCMPEQQ NOTHING, Y3, Y3   // Y3: a leading zero
	VMOVDQU  EIGHT(SP), Y4
	VPSUBQ   Y1, Y4, Y4
	VPSLLQ   $3, Y4, Y4
	VPSLLVQ  Y4, Y0, Y0

	VPCMPEQB MARK, Y0, Y4       // Y4: the mark's byte
	VPANDN   Y0, Y4, Y0
	VPSUBUSB NINES(SP), Y0, Y5
	VPOR     Y5, Y9, Y9
	VPAND    ONES, Y4, Y5
	VPSUBQ   ONE, Y5, Y6
	VPAND    Y6, Y5, Y5         // a second mark
	VPOR     Y5, Y9, Y9
	VPCMPEQQ NOTHING, Y4, Y5    // Y5: no mark
	VPOR     Y6, Y4, Y4
	VPANDN   ONES, Y4, Y4
	VPSADBW  NOTHING, Y4, Y4    // Y4: the scale
	VPANDN   Y6, Y5, Y6
	VPAND    Y0, Y6, Y7         // the digits before the mark
	VPXOR    Y7, Y0, Y0
	VPSLLQ   $8, Y7, Y7
	VPOR     Y7, Y0, Y0
	VPCMPEQQ NOTHING, Y4, Y6
	VPANDN   Y6, Y5, Y6         // a mark at the end
	VPOR     Y6, Y9, Y9

	VPMADDUBSW TENS(SP), Y0, Y0
	VPMADDWD   HUNDREDS(SP), Y0, Y0
	VPSRLQ     $32, Y0, Y6
	VPMULUDQ   MYRIAD(SP), Y0, Y0
	VPADDQ     Y6, Y0, Y0
	VPCMPEQQ   NOTHING, Y0, Y6
	VPAND      Y2, Y6, Y6       // minus zero
	VPOR       Y6, Y9, Y9
	VPXOR      Y2, Y0, Y0
	VPSUBQ     Y2, Y0, Y0

	// The shape is bit 8*(whole-1) + scale of what is known.
	VPANDN    ONE, Y5, Y5
	VPADDQ    ONE, Y5, Y5
	VPADDQ    Y4, Y5, Y5
	VPSUBQ    Y5, Y1, Y1
	VPSLLQ    $3, Y1, Y1
	VPADDQ    Y4, Y1, Y1
	VMOVDQU   KNOWN(SP), Y5
	VBLENDVPD Y3, KNOWNZERO(SP), Y5, Y5
	VPSRLVQ   Y1, Y5, Y5
	VPANDN    ONE, Y5, Y5
	VPOR      Y5, Y9, Y9

	TESTQ     R12, R12
	JZ        check
	VPMOVZXBQ (R12)(CX*1), Y5
	VPCMPEQQ  NOTHING, Y5, Y5
	VPAND     Y5, Y9, Y9

check:
	VPTEST       Y9, Y9
	JNZ          done
	VMOVDQU      Y0, (DI)(CX*8)
	VEXTRACTI128 $1, Y4, X5
	VPACKUSDW    X5, X4, X4
	VPACKUSDW    X4, X4, X4
	VPACKUSWB    X4, X4, X4
	VMOVD        X4, (R9)(CX*1)
	ADDQ         $4, CX

more:
	CMPQ CX, R8
	JLT  four

done:
	MOVQ CX, n+160(FP)
	VZEROUPPER
	RET
