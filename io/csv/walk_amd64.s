//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// This is the loop of stretch.walk, for whole blocks with no escape, no stray
// quote and no text after a closing one.

#define INQUOTES     R12
#define FIELDSTART   R13
#define AFTERCLOSING R14
#define AFTERCR      R15

// func walkVector(s *stretch, c *carry, from, to int) (stopped int)
TEXT ·walkVector(SB), NOSPLIT, $0-40
	MOVQ     s+0(FP), DI
	MOVQ     c+8(FP), AX
	MOVQ     carry_inQuotes(AX), INQUOTES
	MOVQ     carry_midField(AX), FIELDSTART
	XORQ     $1, FIELDSTART
	MOVQ     carry_afterClosing(AX), AFTERCLOSING
	MOVQ     carry_afterCR(AX), AFTERCR
	MOVQ     from+16(FP), CX
	MOVQ     CX, SI
	SHLQ     $5, SI
	ADDQ     stretch_blocks(DI), SI
	VPCMPEQB X1, X1, X1
	JMP      more

block:
	MOVQ  16(SI), R8
	MOVQ  24(SI), R9
	LEAQ  (AFTERCR)(R9*2), AX
	ANDNQ R8, AX, R10
	ORQ   R9, R10            // R10: line ends
	ORQ   R9, R8
	ORQ   (SI), R8           // R8: bounds
	XORL  R11, R11           // R11: inside quotes
	MOVQ  8(SI), BX
	MOVQ  BX, AX
	ORQ   INQUOTES, AX
	ORQ   AFTERCLOSING, AX
	JNZ   quotes

store:
	MOVQ    R8, FIELDSTART
	SHRQ    $63, FIELDSTART
	MOVQ    24(SI), AFTERCR
	SHRQ    $63, AFTERCR
	MOVQ    (SI), AX
	ORQ     R10, AX
	ANDNQ   AX, R11, AX
	MOVQ    stretch_separators(DI), DX
	MOVQ    AX, (DX)(CX*8)
	POPCNTQ AX, AX
	ADDQ    AX, stretch_fields(DI)
	ANDNQ   R10, R11, AX
	MOVQ    stretch_recordEnds(DI), DX
	MOVQ    AX, (DX)(CX*8)
	POPCNTQ AX, AX
	ADDQ    AX, stretch_records(DI)
	POPCNTQ R10, R10
	ADDQ    R10, stretch_lines(DI)
	ADDQ    $32, SI
	INCQ    CX

more:
	CMPQ CX, to+24(FP)
	JLT  block

done:
	MOVQ c+8(FP), AX
	MOVQ INQUOTES, carry_inQuotes(AX)
	XORQ $1, FIELDSTART
	MOVQ FIELDSTART, carry_midField(AX)
	MOVQ AFTERCLOSING, carry_afterClosing(AX)
	MOVQ AFTERCR, carry_afterCR(AX)
	MOVQ CX, stopped+32(FP)
	RET

quotes:
	// Multiplying by all ones, without carries, gives the parity up to each bit.
	VMOVQ      BX, X0
	VPCLMULQDQ $0, X1, X0, X0
	VMOVQ      X0, R11
	MOVQ       INQUOTES, AX
	NEGQ       AX
	XORQ       AX, R11
	ANDNQ      BX, R11, AX
	LEAQ       (AFTERCLOSING)(AX*2), R9 // R9: follows a closing quote
	MOVQ       R8, DX
	ORQ        BX, DX
	ANDNQ      R9, DX, DX
	JNZ        done
	ANDQ       R11, BX                  // BX: opening quotes
	LEAQ       (FIELDSTART)(R8*2), DX
	ORQ        R9, DX
	ANDNQ      BX, DX, DX
	JNZ        done

	SHRQ    $63, AX
	MOVQ    AX, AFTERCLOSING
	MOVQ    R11, INQUOTES
	SHRQ    $63, INQUOTES
	MOVB    $1, stretch_quoted(DI)
	TESTQ   R9, BX
	SETNE   AX
	ORB     AX, stretch_doubled(DI)
	ANDNQ   BX, R9, BX
	MOVQ    CX, DX
	SHLQ    $6, DX
	BSRQ    BX, BX
	LEAQ    (BX)(DX*1), BX
	CMOVQEQ stretch_opened(DI), BX
	MOVQ    BX, stretch_opened(DI)
	JMP     store
