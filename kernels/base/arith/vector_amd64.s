//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// In every loop CX is the position and DX the end; DI is out, SI is x and BX is y.
// With nothing to do, a function returns before it uses an instruction that the processor may lack.
#define START MOVQ n+0(FP), DX; XORL CX, CX; TESTQ DX, DX; JEQ none
#define THREE MOVQ out_base+16(FP), DI; MOVQ x_base+40(FP), SI; MOVQ y_base+64(FP), BX; START
#define TWO MOVQ out_base+8(FP), DI; MOVQ x_base+32(FP), SI; START
#define CASE(value, loop) CMPQ op+8(FP), $value; JEQ loop
#define NEXT(loop) ADDQ $8, CX; CMPQ CX, DX; JLT loop; JMP end
#define BROADCAST(bits, low, to) MOVQ $bits, AX; VMOVQ AX, low; VPBROADCASTQ low, to

// Eight values of x are in Y0 and Y1, and those of y in Y2 and Y3.
#define LOAD_X VMOVDQU (SI)(CX*8), Y0; VMOVDQU 32(SI)(CX*8), Y1
#define LOAD LOAD_X; VMOVDQU (BX)(CX*8), Y2; VMOVDQU 32(BX)(CX*8), Y3
#define STORE(low, high) VMOVDQU low, (DI)(CX*8); VMOVDQU high, 32(DI)(CX*8)

// CHECKED stops where p and q both differ in sign from r, which is an overflow.
#define SIGNS(p, q, r) VPXOR r, p, p; VPXOR r, q, q; VPAND q, p, p
#define CHECKED(p0, p1) VPOR p1, p0, p0; VTESTPD p0, p0; JNE end

// FITS leaves in to the bits of x that show it to lie outside -bias up to bias, where that is 2^(bits-1).
#define FITS(x, bias, bits, to) VPADDQ bias, x, to; VPSRLQ $bits, to, to
#define ALL_FIT(bias, bits, otherwise) \
	FITS(Y0, bias, bits, Y4); FITS(Y1, bias, bits, Y5); VPOR Y5, Y4, Y4; FITS(Y2, bias, bits, Y5); VPOR Y5, Y4, Y4; \
	FITS(Y3, bias, bits, Y5); VPOR Y5, Y4, Y4; VPTEST Y4, Y4; JNE otherwise

// Integers below 2^50 in size pass to floats and back by way of rounder, which is in Y8. Their quotient never rounds up to a whole number.
#define TO_FLOAT(x) VPADDQ Y8, x, x; VSUBPD Y8, x, x
#define TO_INTEGER(x) VADDPD Y8, x, x; VPSUBQ Y8, x, x
#define QUOTIENT(x, y, q) TO_FLOAT(x); TO_FLOAT(y); VDIVPD y, x, q; VROUNDPD $11, q, q
#define QUOTIENTS \
	LOAD; ALL_FIT(Y9, 51, end); VPCMPEQQ Y2, Y7, Y4; VPCMPEQQ Y3, Y7, Y5; CHECKED(Y4, Y5); \
	QUOTIENT(Y0, Y2, Y4); QUOTIENT(Y1, Y3, Y5)
#define REST(x, y, q) VMULPD y, q, q; VSUBPD q, x, q
#define ABSOLUTE(x) VPCMPGTQ x, Y7, Y4; VPXOR Y4, x, x; VPSUBQ Y4, x, x
#define TIMES(at) MOVQ at(SI)(CX*8), AX; IMULQ at(BX)(CX*8), AX; JOS end; MOVQ AX, at(DI)(CX*8)

TEXT ·integersVector(SB), NOSPLIT, $0-96
	THREE
	VPXOR Y7, Y7, Y7
	BROADCAST(0x80000000, X6, Y6)
	BROADCAST(0x4338000000000000, X8, Y8)
	BROADCAST(0x4000000000000, X9, Y9)
	CASE(const_Subtract, subtract)
	CASE(const_Multiply, multiply)
	CASE(const_Quotient, quotient)
	CASE(const_Remainder, remainder)
	CASE(const_Abs, abs)

add:
	LOAD; VPADDQ Y2, Y0, Y4; VPADDQ Y3, Y1, Y5; STORE(Y4, Y5)
	SIGNS(Y2, Y0, Y4); SIGNS(Y3, Y1, Y5); CHECKED(Y2, Y3); NEXT(add)

subtract:
	LOAD; VPSUBQ Y2, Y0, Y4; VPSUBQ Y3, Y1, Y5; STORE(Y4, Y5)
	SIGNS(Y2, Y4, Y0); SIGNS(Y3, Y5, Y1); CHECKED(Y2, Y3); NEXT(subtract)

// Most factors fit 32 bits. From the first turn in which one does not, they are multiplied one by one.
multiply:
	LOAD; ALL_FIT(Y6, 32, large); VPMULDQ Y2, Y0, Y0; VPMULDQ Y3, Y1, Y1; STORE(Y0, Y1); NEXT(multiply)

large:
	TIMES(0); TIMES(8); TIMES(16); TIMES(24); TIMES(32); TIMES(40); TIMES(48); TIMES(56); NEXT(large)

quotient:
	QUOTIENTS; TO_INTEGER(Y4); TO_INTEGER(Y5); STORE(Y4, Y5); NEXT(quotient)

remainder:
	QUOTIENTS; REST(Y0, Y2, Y4); REST(Y1, Y3, Y5); TO_INTEGER(Y4); TO_INTEGER(Y5); STORE(Y4, Y5); NEXT(remainder)

abs:
	LOAD_X; ABSOLUTE(Y0); ABSOLUTE(Y1); STORE(Y0, Y1); CHECKED(Y0, Y1); NEXT(abs)

end:
	VZEROUPPER

none:
	MOVQ CX, done+88(FP)
	RET

#define BINARY(loop, op) loop: LOAD; op Y2, Y0, Y0; op Y3, Y1, Y1; STORE(Y0, Y1); NEXT(loop)
#define ROUNDED(loop, mode) VROUNDPD $mode, Y0, Y0; VROUNDPD $mode, Y1, Y1; STORE(Y0, Y1); NEXT(loop)
#define ADD_HALF(x) VANDPD Y6, x, Y2; VORPD Y7, Y2, Y2; VADDPD Y2, x, x

TEXT ·floatsVector(SB), NOSPLIT, $0-96
	THREE
	BROADCAST(0x8000000000000000, X6, Y6) // the sign
	BROADCAST(0x3fdfffffffffffff, X7, Y7) // belowHalf
	CASE(const_Add, add)
	CASE(const_Subtract, subtract)
	CASE(const_Multiply, multiply)
	CASE(const_Floor, floor)
	CASE(const_Ceil, ceil)
	CASE(const_Round, round)
	CASE(const_Sqrt, sqrt)
	CASE(const_Abs, abs)
	BINARY(divide, VDIVPD)
	BINARY(add, VADDPD)
	BINARY(subtract, VSUBPD)
	BINARY(multiply, VMULPD)

floor:
	LOAD_X; ROUNDED(floor, 9)

ceil:
	LOAD_X; ROUNDED(ceil, 10)

round:
	LOAD_X; ADD_HALF(Y0); ADD_HALF(Y1); ROUNDED(round, 11)

sqrt:
	LOAD_X; VSQRTPD Y0, Y0; VSQRTPD Y1, Y1; STORE(Y0, Y1); NEXT(sqrt)

abs:
	LOAD_X; VANDNPD Y0, Y6, Y0; VANDNPD Y1, Y6, Y1; STORE(Y0, Y1); NEXT(abs)

end:
	VZEROUPPER

none:
	MOVQ CX, done+88(FP)
	RET

#define SIGN(x) VCMPPD $1, Y7, x, Y2; VCMPPD $1, x, Y7, x; VPSUBQ x, Y2, x

TEXT ·signsVector(SB), NOSPLIT, $0-64
	TWO
	VPXOR Y7, Y7, Y7

sign:
	LOAD_X; SIGN(Y0); SIGN(Y1); STORE(Y0, Y1); NEXT(sign)

end:
	VZEROUPPER

none:
	MOVQ CX, done+56(FP)
	RET

// A float that is too large for TO_INTEGER, or NaN, gives an integer that is so too.
TEXT ·nearestVector(SB), NOSPLIT, $0-64
	TWO
	BROADCAST(0x4338000000000000, X8, Y8)
	BROADCAST(0x8000000000000, X9, Y9)

nearest:
	LOAD_X; TO_INTEGER(Y0); TO_INTEGER(Y1); FITS(Y0, Y9, 52, Y4); FITS(Y1, Y9, 52, Y5); VPOR Y5, Y4, Y4; VPTEST Y4, Y4; JNE end
	STORE(Y0, Y1); NEXT(nearest)

end:
	VZEROUPPER

none:
	MOVQ CX, done+56(FP)
	RET

// A turn is 32 flags.
TEXT ·andVector(SB), NOSPLIT, $0-96
	THREE
	VPBROADCASTB invert_x+8(FP), Y4; VPBROADCASTB invert_y+9(FP), Y5; VPBROADCASTB invert_result+10(FP), Y6
	BROADCAST(0x0101010101010101, X7, Y7)

flags:
	VPXOR (SI)(CX*1), Y4, Y0; VPXOR (BX)(CX*1), Y5, Y1; VPAND Y1, Y0, Y0; VPXOR Y6, Y0, Y0; VPAND Y7, Y0, Y0
	VMOVDQU Y0, (DI)(CX*1); ADDQ $24, CX; NEXT(flags)

end:
	VZEROUPPER

none:
	MOVQ CX, done+88(FP)
	RET

// FLAGS stores a byte for each of the eight masks of 32 bits in Y0, and WIDE_FLAGS for those of 64 in Y0 and Y1.
#define FLAGS(loop) VEXTRACTI128 $1, Y0, X1; VPACKSSDW X1, X0, X0; VPACKSSWB X0, X0, X0; VPABSB X0, X0; VMOVQ X0, (DI)(CX*1); NEXT(loop)
#define WIDE_FLAGS(loop) VSHUFPS $0x88, Y1, Y0, Y0; VPERMQ $0xd8, Y0, Y0; FLAGS(loop)

// x < y is: x is a number, and not x >= y. x = y is also true if both are NaN.
#define LESS_FLOATS(x, y) VCMPPD $9, y, x, y; VCMPPD $7, x, x, x; VANDPD y, x, x
#define EQUAL_FLOATS(x, y) VCMPPD $0, y, x, Y4; VCMPPD $3, x, x, x; VCMPPD $3, y, y, y; VANDPD y, x, x; VORPD Y4, x, x

TEXT ·compareVector(SB), NOSPLIT, $0-96
	THREE
	CASE(const_equalInt32, equal32)
	CASE(const_lessInt64, less64)
	CASE(const_equalInt64, equal64)
	CASE(const_lessFloat64, lessFloats)
	CASE(const_equalFloat64, equalFloats)

less32:
	VMOVDQU (BX)(CX*4), Y0; VPCMPGTD (SI)(CX*4), Y0, Y0; FLAGS(less32)

equal32:
	VMOVDQU (BX)(CX*4), Y0; VPCMPEQD (SI)(CX*4), Y0, Y0; FLAGS(equal32)

less64:
	LOAD; VPCMPGTQ Y0, Y2, Y0; VPCMPGTQ Y1, Y3, Y1; WIDE_FLAGS(less64)

equal64:
	LOAD; VPCMPEQQ Y0, Y2, Y0; VPCMPEQQ Y1, Y3, Y1; WIDE_FLAGS(equal64)

lessFloats:
	LOAD; LESS_FLOATS(Y0, Y2); LESS_FLOATS(Y1, Y3); WIDE_FLAGS(lessFloats)

equalFloats:
	LOAD; EQUAL_FLOATS(Y0, Y2); EQUAL_FLOATS(Y1, Y3); WIDE_FLAGS(equalFloats)

end:
	VZEROUPPER

none:
	MOVQ CX, done+88(FP)
	RET

#define CHOOSE(at, x, y) VPMOVZXBQ at(AX)(CX*1), Y4; VPSLLQ $63, Y4, Y4; VBLENDVPD Y4, x, y, x

TEXT ·blendVector(SB), NOSPLIT, $0-96
	THREE
	MOVQ flags+8(FP), AX

blend:
	LOAD; CHOOSE(0, Y0, Y2); CHOOSE(4, Y1, Y3); STORE(Y0, Y1); NEXT(blend)

end:
	VZEROUPPER

none:
	MOVQ CX, done+88(FP)
	RET

// KEPT puts in Y0 the positions, among the next eight, of the flags to keep. APPEND stores as many elements of Y0.
#define KEPT MOVQ (BX)(CX*1), AX; XORQ R9, AX; ANDQ R12, AX; POPCNTQ AX, R13; IMULQ R10, AX; SHRQ $56, AX; SHLQ $5, AX; VMOVDQU (R11)(AX*1), Y0
#define APPEND(loop) VMOVDQU Y0, (DI)(R8*4); ADDQ R13, R8; NEXT(loop)

TEXT ·compressVector(SB), NOSPLIT, $0-112
	XORL  R8, R8
	THREE
	MOVQ  flip+8(FP), R9
	MOVQ  $0x0102040810204080, R10 // packLowBits
	MOVQ  table+88(FP), R11
	MOVQ  $0x0101010101010101, R12
	VPXOR Y1, Y1, Y1
	BROADCAST(0x0000000800000008, X2, Y2)
	TESTQ SI, SI
	JEQ   positions

values:
	KEPT; VPERMD (SI)(CX*4), Y0, Y0; APPEND(values)

positions:
	KEPT; VPADDD Y1, Y0, Y0; VPADDD Y2, Y1, Y1; APPEND(positions)

end:
	VZEROUPPER

none:
	MOVQ CX, done+96(FP)
	MOVQ R8, kept+104(FP)
	RET

// Y7 is zero, so that comparing with it gives the signs.
#define WIDEN(at, x) VPERMQ $0xd8, x, x; VPCMPGTQ x, Y7, Y2; VPUNPCKLQDQ Y2, x, Y3; VPUNPCKHQDQ Y2, x, x; VMOVDQU Y3, at(DI); VMOVDQU x, at+32(DI)

TEXT ·widenVector(SB), NOSPLIT, $0-64
	TWO
	VPXOR Y7, Y7, Y7

widen:
	LOAD_X; WIDEN(0, Y0); WIDEN(64, Y1); ADDQ $128, DI; NEXT(widen)

end:
	VZEROUPPER

none:
	MOVQ CX, done+56(FP)
	RET

#define NARROW(at, low, excess) \
	VMOVDQU at(SI), low; VPUNPCKHQDQ at+32(SI), low, excess; VPUNPCKLQDQ at+32(SI), low, low; \
	VPCMPGTQ low, Y7, Y4; VPXOR Y4, excess, excess; VPERMQ $0xd8, low, low

TEXT ·narrowVector(SB), NOSPLIT, $0-64
	TWO
	VPXOR Y7, Y7, Y7

narrow:
	NARROW(0, Y0, Y2); NARROW(64, Y1, Y3); VPOR Y3, Y2, Y2; VPTEST Y2, Y2; JNE end
	STORE(Y0, Y1); ADDQ $128, SI; NEXT(narrow)

end:
	VZEROUPPER

none:
	MOVQ CX, done+56(FP)
	RET

#define SUM_AND_SIZE(x) VPADDQ x, Y4, Y4; VPCMPGTQ x, Y7, Y2; VPXOR Y2, x, x; VPOR x, Y5, Y5

// Out gets four sums, and then four unions of the bits of sizes.
TEXT ·sumIntegersVector(SB), NOSPLIT, $0-64
	TWO
	VPXOR Y4, Y4, Y4; VPXOR Y5, Y5, Y5; VPXOR Y7, Y7, Y7

sum:
	LOAD_X; SUM_AND_SIZE(Y0); SUM_AND_SIZE(Y1); NEXT(sum)

end:
	VMOVDQU Y4, (DI); VMOVDQU Y5, 32(DI)
	VZEROUPPER

none:
	MOVQ CX, done+56(FP)
	RET

TEXT ·sumFloatsVector(SB), NOSPLIT, $0-64
	TWO
	VPXOR Y4, Y4, Y4; VPXOR Y5, Y5, Y5

sum:
	LOAD_X; VADDPD Y0, Y4, Y4; VADDPD Y1, Y5, Y5; NEXT(sum)

end:
	VMOVDQU Y4, (DI); VMOVDQU Y5, 32(DI)
	VZEROUPPER

none:
	MOVQ CX, done+56(FP)
	RET

// POSITION loads one of the next eight positions, and stops unless it is below size.
#define POSITION(i, from, size, to) MOVLQSX (4*i)(from)(CX*4), to; CMPQ to, size; JCC end
#define EIGHT(step) step(0, DI); step(1, R9); step(2, R10); step(3, R11); step(4, DI); step(5, R9); step(6, R10); step(7, R11)

#define SHIFTED(i) MOVLQSX (4*i)(BX)(CX*4), AX; ADDQ R12, AX; CMPQ AX, R8; JCC end
#define GATHER_1(i, _) SHIFTED(i); MOVBLZX (SI)(AX*1), AX; MOVB AX, i(DI)(CX*1)
#define GATHER_4(i, _) SHIFTED(i); MOVL (SI)(AX*4), AX; MOVL AX, (4*i)(DI)(CX*4)
#define GATHER_8(i, _) SHIFTED(i); MOVQ (SI)(AX*8), AX; MOVQ AX, (8*i)(DI)(CX*8)

TEXT ·gatherVector(SB), NOSPLIT, $0-80
	MOVQ to+16(FP), DI; MOVQ from+24(FP), SI; MOVQ size+32(FP), R8; MOVQ index_base+40(FP), BX; MOVQ offset+64(FP), R12
	START
	CMPQ width+8(FP), $4
	JEQ  four
	JGT  eight

one:
	EIGHT(GATHER_1); NEXT(one)

four:
	EIGHT(GATHER_4); NEXT(four)

eight:
	EIGHT(GATHER_8); NEXT(eight)

end:
none:
	MOVQ CX, done+72(FP)
	RET

// The table is in Z4 to Z7, and Z8 has the bit of a position that chooses between its halves.
#define LOOK_UP(permute, test, move, positions) \
	VMOVDQA64 positions, Z1; permute Z5, Z4, Z1; test Z8, positions, K2; permute Z7, Z6, positions; move positions, K2, Z1
#define SIXTEEN VPADDD (BX)(CX*4), Z9, Z0; VPCMPUD $5, Z10, Z0, K1; KORTESTW K1, K1; JNE end
#define WORDS(at, positions) VPMOVZXDQ positions, Z2; LOOK_UP(VPERMI2Q, VPTESTMQ, VMOVDQA64, Z2); VMOVDQU64 Z1, at(DI)(CX*8)

// This needs AVX-512, and a turn is 16 rows.
TEXT ·lookUpVector(SB), NOSPLIT, $0-80
	MOVQ to+16(FP), DI; MOVQ table+24(FP), SI; MOVQ index_base+40(FP), BX
	START
	VMOVDQU64 (SI), Z4; VMOVDQU64 64(SI), Z5; VMOVDQU64 128(SI), Z6; VMOVDQU64 192(SI), Z7
	MOVQ offset+64(FP), AX; VPBROADCASTD AX, Z9
	MOVQ size+32(FP), AX; VPBROADCASTD AX, Z10
	CMPQ width+8(FP), $4
	JEQ  fours
	JGT  eights
	MOVL $128, AX; VPBROADCASTD AX, Z8

one:
	SIXTEEN; LOOK_UP(VPERMI2B, VPTESTMD, VMOVDQA32, Z0); VPMOVDB Z1, (DI)(CX*1); ADDQ $8, CX; NEXT(one)

fours:
	MOVL $32, AX; VPBROADCASTD AX, Z8

four:
	SIXTEEN; LOOK_UP(VPERMI2D, VPTESTMD, VMOVDQA32, Z0); VMOVDQU32 Z1, (DI)(CX*4); ADDQ $8, CX; NEXT(four)

eights:
	MOVL $16, AX; VPBROADCASTQ AX, Z8

eight:
	SIXTEEN; WORDS(0, Y0); VEXTRACTI64X4 $1, Z0, Y0; WORDS(64, Y0); ADDQ $8, CX; NEXT(eight)

end:
	VZEROUPPER

none:
	MOVQ CX, done+72(FP)
	RET

// The banks are at DI, R9, R10 and R11. R8 is the number of cells, R12 the index, and R13 the number of values.
#define ADD_INTEGER(i, bank) POSITION(i, BX, R8, AX); MOVQ (8*i)(SI)(CX*8), R15; ADDQ R15, (bank)(AX*8)
#define ADD_INTEGER_AT(i, bank) POSITION(i, BX, R8, AX); POSITION(i, R12, R13, R15); MOVQ (SI)(R15*8), R15; ADDQ R15, (bank)(AX*8)
#define ADD_FLOAT(i, bank) POSITION(i, BX, R8, AX); MOVSD (bank)(AX*8), X0; ADDSD (8*i)(SI)(CX*8), X0; MOVSD X0, (bank)(AX*8)

TEXT ·sumByCellVector(SB), NOSPLIT, $0-128
	THREE
	MOVQ  count+8(FP), R8
	LEAQ  (DI)(R8*8), R9; LEAQ (R9)(R8*8), R10; LEAQ (R10)(R8*8), R11
	MOVQ  index_base+88(FP), R12
	MOVQ  x_len+48(FP), R13
	CMPB  isFloat+112(FP), $0
	JNE   floats
	TESTQ R12, R12
	JNE   integersAt

integers:
	EIGHT(ADD_INTEGER); NEXT(integers)

integersAt:
	EIGHT(ADD_INTEGER_AT); NEXT(integersAt)

floats:
	TESTQ R12, R12
	JNE   end
	EIGHT(ADD_FLOAT); NEXT(floats)

end:
none:
	MOVQ CX, done+120(FP)
	RET

// X has the starts, and y the ends.
TEXT ·byteMasksVector(SB), NOSPLIT, $0-120
	THREE
	MOVQ         text_base+88(FP), R8
	VPBROADCASTB target+8(FP), Y2
	VPBROADCASTB bits+9(FP), Y3
	MOVL         $64, R11

span:
	MOVL      (SI)(CX*4), AX
	MOVL      (BX)(CX*4), R10
	SUBL      AX, R10
	CMPL      R10, R11
	CMOVLGT   R11, R10
	VPAND     (R8)(AX*1), Y3, Y0
	VPAND     32(R8)(AX*1), Y3, Y1
	VPCMPEQB  Y0, Y2, Y0
	VPCMPEQB  Y1, Y2, Y1
	VPMOVMSKB Y0, AX
	VPMOVMSKB Y1, R9
	SHLQ      $32, R9
	ORQ       R9, AX
	BZHIQ     R10, AX, AX
	MOVQ      AX, (DI)(CX*8)
	INCQ      CX
	CMPQ      CX, DX
	JLT       span
	VZEROUPPER

none:
	MOVQ CX, done+112(FP)
	RET
