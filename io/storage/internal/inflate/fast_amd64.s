//go:build !purego && !checked

#include "go_asm.h"
#include "textflag.h"

// SI  the next input to load      DI  the next output
// AX  bits; CX counts those before SI, in its low six bits
// BX  the packed entry            DX  the length of the match
// R8  the bits after the entry    R9  where the match goes
// R10 the distance's entry        R11, R12 scratch
// R13 the codes                   R14 noDistances
// R15 the start of the output
//
// CX and DI move only when a turn can no longer fail, so it is easy to stop before one.

// REFILL makes all of AX valid, and CX at least 56.
#define REFILL \
	SHLXQ CX, (SI), R11; ORQ R11, AX; \
	MOVL CX, R11; NOTL R11; ANDL $56, R11; SHRL $3, R11; ADDQ R11, SI; \
	ORL $56, CX

// LOOK_UP comes before REFILL, so as not to wait for it. A turn leaves 16 bits.
#define LOOK_UP \
	MOVL AX, R11; ANDL $((1<<const_packedBits)-1), R11; MOVL codes_packed(R13)(R11*4), BX

// VALUE is entry.value, in R11.
#define VALUE(e, bits) \
	BZHIQ e, bits, R11; RORXL $8, e, R12; SHRXQ R12, R11, R11; \
	MOVL e, R12; SHRL $16, R12; ADDL R12, R11

// func decodeAssembly(c *codes, input, output []byte, at, written int) (newAt, newWritten int)
TEXT ·decodeAssembly(SB), NOSPLIT, $24-88
	MOVQ    c+0(FP), R13
	LEAQ    ·noDistances(SB), R14
	MOVQ    input_base+8(FP), SI
	MOVQ    input_len+16(FP), AX
	ADDQ    SI, AX
	MOVQ    AX, inputEnd-8(SP)
	MOVQ    output_base+32(FP), R15
	LEAQ    const_outputLimit(R15), AX
	MOVQ    AX, outputEnd-16(SP)
	MOVBLZX codes_mostlyLiterals(R13), AX
	MOVQ    AX, shortest-24(SP)
	MOVQ    written+64(FP), DI
	ADDQ    R15, DI
	MOVQ    at+56(FP), DX
	MOVQ    DX, AX
	SHRQ    $3, AX
	ADDQ    AX, SI
	ANDL    $7, DX
	XORL    AX, AX
	XORL    CX, CX
	REFILL
	SHRXQ   DX, AX, AX
	SUBL    DX, CX
	LOOK_UP
	PCALIGN $64

turn:
	CMPQ    SI, inputEnd-8(SP)
	JAE     stop
	CMPQ    DI, outputEnd-16(SP)
	JAE     stop
	REFILL
	TESTB   $const_unpacked, BX
	JNZ     unpacked
	SHRXQ   BX, AX, R8
	RORXL   $16, BX, R11
	MOVW    R11, (DI)
	MOVBLZX BX, R9
	SHRL    $6, R9
	ADDQ    DI, R9
	MOVBLZX BH, DX
	CMPQ    DX, shortest-24(SP)
	JB      literals

match:
	LEAQ    codes_distances(R13), R12
	TESTL   $0xff00, BX
	CMOVQEQ R14, R12
	MOVBLZX R8, R11
	MOVL    (R12)(R11*4), R10
	TESTL   $const_special, R10
	JNZ     farCode

distance:
	SHRXQ   R10, R8, AX
	VALUE(R10, R8)
	MOVQ    R9, R8
	SUBQ    R11, R8
	CMPQ    R8, R15
	JLT     stop
	SUBL    BX, CX
	SUBL    R10, CX
	MOVL    R11, R12
	LOOK_UP
	LEAQ    (R9)(DX*1), DI
	VMOVDQU (R8), Y0
	VMOVDQU Y0, (R9)
	CMPL    DX, R12
	JA      overlap
	CMPL    DX, $32
	JBE     turn

long:
	VMOVDQU 32(R8), Y0
	VMOVDQU Y0, 32(R9)
	ADDQ    $32, R8
	ADDQ    $32, R9
	SUBL    $32, DX
	CMPL    DX, $32
	JA      long
	JMP     turn

overlap:
	// Y0 has R12 good bytes. They are doubled until they fill half of it, and then repeated.
	CMPL R12, $32
	JAE  long

repeat:
	ADDQ    R12, R9
	CMPQ    R9, DI
	JAE     turn
	CMPL    R12, $16
	JAE     store
	ADDL    R12, R12
	VMOVDQU (R8), Y0

store:
	VMOVDQU Y0, (R9)
	JMP     repeat

literals:
	MOVQ R8, AX
	SUBL BX, CX
	MOVQ R9, DI
	LOOK_UP
	JMP  turn

farCode:
	TESTL $const_literal, R10
	JZ    stop
	VALUE(R10, R8)
	MOVL  codes_distances(R13)(R11*4), R10
	TESTL $const_special, R10
	JZ    distance
	JMP   stop

unpacked:
	MOVL  AX, R11
	ANDL  $((1<<const_symbolBits)-1), R11
	MOVL  codes_symbols(R13)(R11*4), BX
	TESTL $const_special, BX
	JZ    symbol
	TESTL $const_literal, BX
	JZ    stop
	VALUE(BX, AX)
	MOVL  codes_symbols(R13)(R11*4), BX
	TESTL $const_special, BX
	JNZ   stop

symbol:
	// The length of its code makes the second byte of BX other than zero, as for a match.
	SHRXQ BX, AX, R8
	VALUE(BX, AX)
	MOVL  R11, DX
	MOVQ  DI, R9
	TESTL $const_literal, BX
	JZ    match
	MOVB  DX, (DI)
	INCQ  R9
	JMP   literals

stop:
	SUBQ input_base+8(FP), SI
	SHLQ $3, SI
	ANDL $63, CX
	SUBQ CX, SI
	MOVQ SI, newAt+72(FP)
	SUBQ R15, DI
	MOVQ DI, newWritten+80(FP)
	VZEROUPPER
	RET
