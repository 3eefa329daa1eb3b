//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func expandCommon(dst, src []byte, d, s int, infos *[256]copyInfo) (newD, newS int)
//
// Each turn takes a literal, which may be missing, and a copy.
//
//	SI, DI   the element, and its place in dst    R8, R9  their limits
//	AX       its tag                              R13     the start of dst
//	BX, R12  a copy's length and offset           R14     infos
//	DX       where its bytes are
TEXT ·expandCommon(SB), NOSPLIT, $0-88
	MOVQ    dst_base+0(FP), R13
	MOVQ    dst_len+8(FP), R9
	LEAQ    -const_margin(R13)(R9*1), R9
	MOVQ    d+48(FP), DI
	ADDQ    R13, DI
	MOVQ    src_base+24(FP), SI
	MOVQ    src_len+32(FP), R8
	LEAQ    -const_margin(SI)(R8*1), R8
	ADDQ    s+56(FP), SI
	MOVQ    infos+64(FP), R14
	MOVQ    $-2, R15
	CMPQ    SI, R8
	JGE     done
	MOVBLZX (SI), AX
	PCALIGN $32

turn:
	CMPQ DI, R9
	JGE  done

	// CX is the literal's length less one, or -2 if there is none.
	MOVL    AX, CX
	SHRL    $2, CX
	LEAQ    1(DI)(CX*1), R11
	TESTB   $3, AX
	CMOVQNE R15, CX
	CMOVQNE DI, R11
	MOVOU   1(SI), X0
	MOVOU   X0, (DI)
	CMPQ    CX, $16
	JGE     longLiteral

copy:
	// Load the next tag for both sizes of copy, and choose afterwards.
	MOVBLZX 2(SI)(CX*1), R10
	MOVBLZX 4(SI)(CX*1), BX
	MOVBLZX 5(SI)(CX*1), AX
	LEAQ    2(SI)(CX*1), SI
	MOVQ    R11, DI
	LEAQ    2(SI), CX
	LEAQ    3(SI), R11
	TESTB   $const_nearCopyTag, R10
	CMOVLNE BX, AX
	CMOVQNE CX, R11

	MOVWLZX copyInfo_mask(R14)(R10*8), R12
	MOVWLZX copyInfo_high(R14)(R10*8), CX
	MOVL    copyInfo_length(R14)(R10*8), BX
	ANDL    1(SI), R12
	ADDL    CX, R12
	MOVQ    DI, DX
	SUBQ    R12, DX
	CMPQ    DX, R13
	JLT     done
	CMPL    R12, BX
	JLT     overlap
	MOVOU   (DX), X0
	MOVOU   X0, (DI)
	CMPL    BX, $16
	JGT     longCopy

next:
	ADDQ BX, DI
	MOVQ R11, SI

again:
	CMPQ SI, R8
	JLT  turn

done:
	SUBQ R13, DI
	MOVQ DI, newD+72(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, newS+80(FP)
	RET

longLiteral:
	CMPQ  CX, $const_shortLiteral
	JGE   done
	MOVOU 17(SI), X0
	MOVOU 33(SI), X1
	MOVOU 49(SI), X2
	MOVOU X0, 16(DI)
	MOVOU X1, 32(DI)
	MOVOU X2, 48(DI)
	JMP   copy

longCopy:
	MOVOU 16(DX), X0
	MOVOU X0, 16(DI)
	CMPL  BX, $32
	JLE   next
	MOVOU 32(DX), X0
	MOVOU 48(DX), X1
	MOVOU X0, 32(DI)
	MOVOU X1, 48(DI)
	JMP   next

	// What is not a usual copy comes here with offset 0.
other:
	MOVL  R10, AX
	TESTB $3, AX
	JZ    again
	JMP   done

	// The copy repeats a pattern, which is doubled until it fills a word.
overlap:
	TESTL R12, R12
	JZ    other
	MOVQ  DI, R10
	LEAQ  (DI)(BX*1), SI

double:
	CMPL R12, $8
	JGE  words
	MOVQ (DX), CX
	MOVQ CX, (R10)
	ADDQ R12, R10
	ADDL R12, R12
	JMP  double

words:
	MOVQ (DX), CX
	MOVQ CX, (R10)
	ADDQ $8, DX
	ADDQ $8, R10
	CMPQ R10, SI
	JLT  words
	JMP  next

// func matchWordsBMI(dst, src []byte, d, s int, seen *wordTable, steps *wordSteps) (newD int)
//
// It follows matchWordsPortable line by line.
//
//	SI, R8   src, and the last position of a word   BX   the position
//	DI       the end of the output                  AX   the word
//	R9, R10  the open literal's length and tag      DX   the offset
//	R13, R14 seen and steps                         CX   the step
TEXT ·matchWordsBMI(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), DI
	ADDQ d+48(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R8
	SUBQ $8, R8
	MOVQ s+56(FP), BX
	MOVQ seen+64(FP), R13
	MOVQ steps+72(FP), R14
	XORL R9, R9
	JMP  test
	PCALIGN $32

word:
	MOVQ    (SI)(BX*1), AX
	IMUL3L  $const_wordHash, AX, CX
	SHRL    $(32-const_tableBits), CX
	MOVL    BX, DX
	SUBW    (R13)(CX*2), DX
	MOVW    BX, (R13)(CX*2)
	MOVWLZX DX, DX

	MOVQ    BX, R11
	SUBQ    DX, R11
	MOVQ    (SI)(R11*1), CX
	XORQ    AX, CX
	TZCNTQ  CX, CX
	SHRL    $3, CX
	TESTL   DX, DX
	CMOVLEQ DX, CX
	CMPL    DX, $const_nearOffset
	ADCL    CX, CX
	LEAQ    (CX)(CX*2), CX
	LEAQ    (R14)(CX*8), CX

	MOVL DX, R11
	SHLL $8, DX
	SHRL $3, R11
	ANDL wordStep_high(CX), R11
	ORL  wordStep_tag(CX), DX
	ORL  R11, DX
	MOVL DX, (DI)

	MOVBLZX wordStep_copyBytes(CX), R11
	ADDQ    R11, DI
	ANDL    wordStep_keep(CX), R9
	CMOVQEQ DI, R10
	CMPL    R9, $1
	ADCQ    $0, DI
	ADDL    wordStep_rest(CX), R9
	LEAL    -4(R9*4), R11
	MOVB    R11, (R10)
	MOVBLZX wordStep_shift(CX), R11
	SHRXQ   R11, AX, AX
	MOVQ    AX, (DI)
	MOVLQSX wordStep_advance(CX), R11
	ADDQ    R11, DI

	ADDQ $8, BX
	CMPL R9, $(const_shortLiteral-8)
	JLE  test
	XORL R9, R9

test:
	CMPQ BX, R8
	JLE  word
	SUBQ dst_base+0(FP), DI
	MOVQ DI, newD+80(FP)
	RET
