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

// func skipVector(text []byte, c byte) (at int)
TEXT ·skipVector(SB), NOSPLIT, $0-40
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), DX
	MOVBLZX      c+24(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	ANDQ         $-128, DX
	XORQ         AX, AX
	JMP          more

blocks:
	VPCMPEQB (SI)(AX*1), Y0, Y1
	VPCMPEQB 32(SI)(AX*1), Y0, Y2
	VPCMPEQB 64(SI)(AX*1), Y0, Y3
	VPCMPEQB 96(SI)(AX*1), Y0, Y4
	VPOR     Y1, Y2, Y1
	VPOR     Y3, Y4, Y3
	VPOR     Y1, Y3, Y1
	VPTEST   Y1, Y1
	JNE      done
	ADDQ     $128, AX

more:
	CMPQ AX, DX
	JLT  blocks

done:
	VZEROUPPER
	MOVQ AX, at+32(FP)
	RET

// It compares the first four bytes of eight rows at a time.
// func skipUnlikeVector(text []byte, starts []int32, h *headerStart) (rows int)
TEXT ·skipUnlikeVector(SB), NOSPLIT, $0-64
	MOVQ         text_base+0(FP), SI
	MOVQ         starts_base+24(FP), DI
	MOVQ         starts_len+32(FP), DX
	MOVQ         h+48(FP), BX
	VPBROADCASTD headerStart_plain+prefix_word(BX), Y4
	VPBROADCASTD headerStart_plain+prefix_mask(BX), Y5
	VPBROADCASTD headerStart_quoted+prefix_word(BX), Y6
	VPBROADCASTD headerStart_quoted+prefix_mask(BX), Y7
	ANDQ         $-8, DX
	XORQ         AX, AX
	JMP          more

eight:
	VMOVDQU    (DI)(AX*4), Y0
	VPCMPEQD   Y1, Y1, Y1
	VPXOR      Y2, Y2, Y2
	VPGATHERDD Y1, (SI)(Y0*1), Y2
	VPAND      Y2, Y5, Y3
	VPAND      Y2, Y7, Y2
	VPCMPEQD   Y3, Y4, Y3
	VPCMPEQD   Y2, Y6, Y2
	VPOR       Y2, Y3, Y2
	VPTEST     Y2, Y2
	JNE        done
	ADDQ       $8, AX

more:
	CMPQ AX, DX
	JLT  eight

done:
	VZEROUPPER
	MOVQ AX, rows+56(FP)
	RET
