//go:build !purego && !checked

#include "go_asm.h"
#include "textflag.h"

// COPY moves CX bytes from SI to DI, 32 at a time, and leaves DI after them.
#define COPY(again) \
	XORL AX, AX; \
again: \
	VMOVDQU (SI)(AX*1), Y0; VMOVDQU Y0, (DI)(AX*1); \
	ADDQ $32, AX; CMPQ AX, CX; JLT again; \
	ADDQ CX, DI

// func putObjectsVector(out mem.Raw, at int, members []member, from, to int) (end int)
TEXT ·putObjectsVector(SB), NOSPLIT, $0-64
	MOVQ  out_start+0(FP), DI
	ADDQ  at+8(FP), DI
	MOVQ  members_base+16(FP), R8
	MOVQ  members_len+24(FP), R9
	DECQ  R9
	IMULQ $member__size, R9
	ADDQ  R8, R9 // the last member
	MOVQ  from+40(FP), R10
	MOVQ  to+48(FP), R11

row:
	MOVQ R8, BX
	JMP  more

value:
	MOVQ member_gap(BX), SI
	MOVQ member_gapBytes(BX), CX
	COPY(gap)
	MOVQ member_starts(BX), SI
	MOVQ member_ends(BX), CX
	MOVL (SI)(R10*4), SI
	MOVL (CX)(R10*4), CX
	SUBL SI, CX
	JZ   empty
	ADDQ member_data(BX), SI
	COPY(text)

quote:
	MOVB $0x22, (DI)
	ADDQ member_quotes(BX), DI

next:
	ADDQ $member__size, BX

more:
	CMPQ BX, R9
	JNE  value
	MOVQ member_gap(BX), SI
	MOVQ member_gapBytes(BX), CX
	COPY(last)
	INCQ R10
	CMPQ R10, R11
	JLT  row
	SUBQ out_start+0(FP), DI
	MOVQ DI, end+56(FP)
	VZEROUPPER
	RET

empty:
	CMPQ (member_null+8)(BX), $0
	JEQ  quote
	MOVQ member_null(BX), AX
	CMPB (AX)(R10*1), $0
	JEQ  quote
	SUBQ member_quotes(BX), DI
	MOVL $const_nullWord, (DI)
	ADDQ $4, DI
	JMP  next
