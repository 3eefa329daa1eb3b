//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// These take the steps of tables.exps, tables.logs and Log10 in the same order, four values at a
// time, and stop before any that is out of the ordinary. BX has the tables, and CX the position.
#define CONSTANT(i) (tables_constants+32*i)(BX)
#define MOST_EXPONENT CONSTANT(0)
#define STEPS_PER_UNIT CONSTANT(1)
#define ROUNDER CONSTANT(2)
#define STEP_HIGH CONSTANT(3)
#define MINUS_STEP_LOW CONSTANT(4)
#define EXP_5 CONSTANT(5)
#define EXP_4 CONSTANT(6)
#define EXP_3 CONSTANT(7)
#define EXP_2 CONSTANT(8)
#define LEAST_NORMAL CONSTANT(9)
#define GREATEST CONSTANT(10)
#define BIASED_ZERO CONSTANT(11)
#define ONE CONSTANT(12)
#define LOG_8 CONSTANT(13)
#define LOG_7 CONSTANT(14)
#define LOG_6 CONSTANT(15)
#define LOG_5 CONSTANT(16)
#define LOG_4 CONSTANT(17)
#define LOG_3 CONSTANT(18)
#define LN2_HIGH CONSTANT(19)
#define LN2_LOW CONSTANT(20)
#define LOG_2 CONSTANT(21)
#define LOG10_E CONSTANT(22)
#define LOG10_E_HIGH CONSTANT(23)
#define LOG10_E_LOW CONSTANT(24)

#define START MOVQ n+0(FP), DX; MOVQ t+8(FP), BX; XORL CX, CX; TESTQ DX, DX; JEQ none
#define NEXT ADDQ $4, CX; CMPQ CX, DX; JLT next
#define BROADCAST(bits, to) MOVQ $(bits), AX; VMOVQ AX, X0; VPBROADCASTQ X0, to
#define MULTIPLY_ADD(x, y, z, to) VMULPD y, x, to; VADDPD z, to, to
#define STOP_UNLESS(all) VMOVMSKPD all, AX; CMPL AX, $15; JNE end

// PLACES takes four offsets, and PAIRS loads the two floats at each of them in a table. It uses Y11.
#define PLACES(offsets) VMOVDQU offsets, (SP); MOVQ (SP), R8; MOVQ 8(SP), R9; MOVQ 16(SP), R10; MOVQ 24(SP), R11
#define PAIRS(table, low, first, second) \
	VMOVUPD (table)(BX)(R8*1), low; VINSERTF128 $1, (table)(BX)(R10*1), first, first; \
	VMOVUPD (table)(BX)(R9*1), X11; VINSERTF128 $1, (table)(BX)(R11*1), Y11, Y11; \
	VUNPCKHPD Y11, first, second; VUNPCKLPD Y11, first, first

TEXT ·expsVector(SB), NOSPLIT, $32-72
	START
	MOVQ xs_base+16(FP), DI
	MOVQ rests_base+40(FP), SI
	BROADCAST(0x7fffffffffffffff, Y12)
	BROADCAST(const_tableSize-1, Y13)

next:
	VMOVUPD (DI)(CX*8), Y0
	VANDPD  Y12, Y0, Y1; VCMPPD $1, MOST_EXPONENT, Y1, Y1; STOP_UNLESS(Y1)
	MULTIPLY_ADD(Y0, STEPS_PER_UNIT, ROUNDER, Y1) // k
	VPAND   Y13, Y1, Y2; VPSLLQ $4, Y2, Y2; PLACES(Y2)
	VSUBPD  ROUNDER, Y1, Y2                       // steps
	VMULPD  STEP_HIGH, Y2, Y3; VSUBPD Y3, Y0, Y0
	MULTIPLY_ADD(Y2, MINUS_STEP_LOW, (SI)(CX*8), Y3)
	VADDPD  Y3, Y0, Y0                            // r
	VMULPD  Y0, Y0, Y2                            // square
	MULTIPLY_ADD(Y0, EXP_5, EXP_4, Y3); MULTIPLY_ADD(Y0, EXP_3, EXP_2, Y4)
	MULTIPLY_ADD(Y2, Y3, Y4, Y3); MULTIPLY_ADD(Y2, Y3, Y0, Y3) // series
	PAIRS(tables_powers, X4, Y4, Y5)
	MULTIPLY_ADD(Y4, Y3, Y5, Y3); VADDPD Y3, Y4, Y4
	VPSRLQ  $const_tableBits, Y1, Y1; VPSLLQ $52, Y1, Y1; VPADDQ Y1, Y4, Y4
	VMOVUPD Y4, (DI)(CX*8)
	NEXT

end:
	VZEROUPPER

none:
	MOVQ CX, done+64(FP)
	RET

TEXT ·logsVector(SB), NOSPLIT, $32-96
	START
	MOVQ highs_base+16(FP), DI
	MOVQ lows_base+40(FP), R12
	MOVQ xs_base+64(FP), SI
	BROADCAST(const_leastZ-0x4000000000000000, Y12) // Less this, the exponent is k + 1024.
	BROADCAST(0x4330000000000000, Y13)              // 2^52
	BROADCAST(const_leastZ, Y14)
	BROADCAST(1<<29, Y10)

next:
	VMOVUPD (SI)(CX*8), Y0
	VCMPPD  $13, LEAST_NORMAL, Y0, Y1; VCMPPD $2, GREATEST, Y0, Y2; VANDPD Y2, Y1, Y1; STOP_UNLESS(Y1)
	VPSUBQ  Y12, Y0, Y0
	VPSRLQ  $52, Y0, Y1; VPOR Y13, Y1, Y1; VSUBPD BIASED_ZERO, Y1, Y1 // k
	VPSLLQ  $12, Y0, Y0
	VPSRLQ  $(12+const_stepBits), Y0, Y2; VPSLLQ $5, Y2, Y2; PLACES(Y2)
	VPSRLQ  $12, Y0, Y0; VPADDQ Y14, Y0, Y0                 // z
	VPADDQ  Y10, Y0, Y2; VPSRLQ $30, Y2, Y2; VPSLLQ $30, Y2, Y2 // zHigh
	PAIRS(tables_steps, X3, Y3, Y4)
	PAIRS(tables_steps+16, X5, Y5, Y6)
	VSUBPD  Y2, Y0, Y0; VMULPD Y3, Y0, Y0                   // rLow
	VMULPD  Y3, Y2, Y2; VSUBPD ONE, Y2, Y2                  // rHigh
	MULTIPLY_ADD(Y1, LN2_HIGH, Y4, Y3); VADDPD Y2, Y3, Y4   // exact
	MULTIPLY_ADD(Y1, LN2_LOW, Y5, Y1)
	VADDPD  Y0, Y2, Y3                                      // r
	VADDPD  Y2, Y3, Y5; VMULPD LOG_2, Y0, Y6; MULTIPLY_ADD(Y6, Y5, Y1, Y5)
	VMULPD  Y3, Y3, Y6                                      // square
	MULTIPLY_ADD(Y3, LOG_8, LOG_7, Y7); MULTIPLY_ADD(Y3, LOG_6, LOG_5, Y8); MULTIPLY_ADD(Y6, Y7, Y8, Y7)
	MULTIPLY_ADD(Y3, LOG_4, LOG_3, Y8); MULTIPLY_ADD(Y6, Y7, Y8, Y7) // series
	VMULPD  Y3, Y6, Y6; MULTIPLY_ADD(Y6, Y7, Y5, Y7)        // small
	VMULPD  LOG_2, Y2, Y3; VMULPD Y2, Y3, Y3                // halfSquare
	VADDPD  Y0, Y4, Y1                                      // first
	VADDPD  Y3, Y1, Y2                                      // second
	VSUBPD  Y1, Y4, Y4; VADDPD Y0, Y4, Y4; VSUBPD Y2, Y1, Y1; VADDPD Y3, Y1, Y1; VADDPD Y1, Y4, Y4; VADDPD Y4, Y7, Y7
	VADDPD  Y7, Y2, Y0; VMOVUPD Y0, (DI)(CX*8)
	VSUBPD  Y0, Y2, Y2; VADDPD Y7, Y2, Y2; VMOVUPD Y2, (R12)(CX*8)
	NEXT

end:
	VZEROUPPER

none:
	MOVQ CX, done+88(FP)
	RET

TEXT ·log10sVector(SB), NOSPLIT, $0-72
	START
	MOVQ highs_base+16(FP), DI
	MOVQ lows_base+40(FP), SI
	BROADCAST(-1<<27, Y10)

next:
	VMOVUPD (DI)(CX*8), Y0; VANDPD Y10, Y0, Y1; VSUBPD Y1, Y0, Y0 // second, and first in Y1
	VADDPD  (SI)(CX*8), Y0, Y0; VMULPD LOG10_E, Y0, Y0
	MULTIPLY_ADD(Y1, LOG10_E_LOW, Y0, Y2); MULTIPLY_ADD(Y1, LOG10_E_HIGH, Y2, Y0)
	VMOVUPD Y0, (DI)(CX*8)
	NEXT
	VZEROUPPER

none:
	MOVQ CX, done+64(FP)
	RET
