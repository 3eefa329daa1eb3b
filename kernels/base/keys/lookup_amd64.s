//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The searches use these registers:
//
//	DI, R8   the next id, and the end of them   R10  the slots
//	SI, R9   the next key, and the last         R11  the mask of a line's first slot
#define START \
	MOVQ ids_base+0(FP), DI; MOVQ ids_len+8(FP), R8; LEAQ (DI)(R8*4), R8; \
	MOVQ keys_base+24(FP), SI; MOVQ keys_len+32(FP), R9; SHLQ $4, R9; LEAQ -16(SI)(R9*1), R9; \
	MOVQ slots_base+48(FP), R10; MOVQ slots_len+56(FP), R11; SUBQ $const_lineSlots, R11

// COMPARE prefetches the line of a later key. It leaves the home line of this one
// in DX, and in AX a bit for each four bytes of it that equal those of the key.
#define COMPARE \
	LEAQ (16*const_keysAhead)(SI), AX; CMPQ AX, R9; CMOVQHI R9, AX; \
	MOVL Key_hash(AX), AX; ANDL R11, AX; ADDQ AX, AX; PREFETCHT0 (R10)(AX*8); \
	MOVL Key_hash(SI), DX; ANDL R11, DX; ADDQ DX, DX; LEAQ (R10)(DX*8), DX; \
	VBROADCASTI128 (SI), Y0; \
	VPCMPEQD (DX), Y0, Y1; VPCMPEQD 32(DX), Y0, Y2; \
	VMOVMSKPS Y1, AX; VMOVMSKPS Y2, BX; SHLL $8, BX; ORL BX, AX

// CHOOSE finds the slot whose low and high are all equal: adding one carries into
// the bit of its id. It leaves that bit's number in AX, and the id or -1 in BX.
#define CHOOSE \
	ANDL $0x7777, AX; ADDL $0x1111, AX; ANDL $0x8888, AX; \
	TZCNTL AX, AX; SBBL CX, CX; ORL CX, AX; ANDL $15, AX; \
	MOVL (DX)(AX*4), BX; DECL BX; ORL CX, BX; MOVL BX, (DI)

// func searchShort(ids []int32, keys []Key, slots []slot) (seen int32)
TEXT ·searchShort(SB), NOSPLIT, $0-76
	START
	XORL    R12, R12
	PCALIGN $32

key:
	COMPARE
	CHOOSE
	ORL  BX, R12
	ADDQ $16, SI
	ADDQ $4, DI
	CMPQ DI, R8
	JCS  key
	MOVL R12, seen+72(FP)
	VZEROUPPER
	RET

// func searchLines(ids []int32, keys []Key, slots []slot, spans *uint64)
TEXT ·searchLines(SB), NOSPLIT, $0-80
	START
	MOVQ    spans+72(FP), R12
	PCALIGN $32

key:
	COMPARE
	MOVL    Key_high(SI), R13
	SARL    $31, R13
	MOVL    R13, BX
	ANDL    $0x3333, BX
	ORL     BX, AX
	CHOOSE
	ANDNL   R13, CX, CX
	MOVLQSX CX, CX
	ANDQ    -slot_next(DX)(AX*4), CX
	MOVQ    CX, (R12)
	ADDQ    $8, R12
	ADDQ    $16, SI
	ADDQ    $4, DI
	CMPQ    DI, R8
	JCS     key
	VZEROUPPER
	RET

// func confirmText(ids []int32, keys []Key, spans *uint64, data, heap []byte) (seen int32)
//
//	R10, R11  data and heap      R12  the next span
//	AX, BX    the two texts      CX   the bytes left of them
TEXT ·confirmText(SB), NOSPLIT, $0-108
	MOVQ    ids_base+0(FP), DI
	MOVQ    ids_len+8(FP), R8
	LEAQ    (DI)(R8*4), R8
	MOVQ    keys_base+24(FP), SI
	MOVQ    spans+48(FP), R12
	MOVQ    data_base+56(FP), R10
	MOVQ    heap_base+80(FP), R11
	XORL    R9, R9
	PCALIGN $32

key:
	MOVQ       (8*const_keysAhead)(R12), AX
	SHRQ       $const_lengthBits, AX
	PREFETCHT0 (R11)(AX*1)
	PREFETCHT0 31(R11)(AX*1)

	// With no span, nothing is compared, and the heap stands in for the key's text.
	MOVQ    (R12), BX
	MOVQ    Key_low(SI), AX
	MOVQ    R10, R13
	TESTQ   BX, BX
	CMOVQEQ BX, AX
	CMOVQEQ R11, R13
	MOVL    AX, DX
	XORL    BX, DX
	TESTL   $((1<<const_lengthBits)-1), DX
	JNE     differs
	MOVL    BX, CX
	ANDL    $((1<<const_lengthBits)-1), CX
	SHRQ    $const_lengthBits, AX
	SHRQ    $const_lengthBits, BX
	ADDQ    R13, AX
	ADDQ    R11, BX

bytes:
	VMOVDQU   (AX), Y0
	VPCMPEQB  (BX), Y0, Y0
	VPMOVMSKB Y0, DX
	NOTL      DX
	CMPL      CX, $32
	JGT       long
	BZHIL     CX, DX, DX
	JNE       differs

next:
	ORL  (DI), R9
	ADDQ $8, R12
	ADDQ $16, SI
	ADDQ $4, DI
	CMPQ DI, R8
	JCS  key
	MOVL R9, seen+104(FP)
	VZEROUPPER
	RET

long:
	ADDQ  $32, AX
	ADDQ  $32, BX
	SUBL  $32, CX
	TESTL DX, DX
	JEQ   bytes

differs:
	MOVL $const_unsure, (DI)
	JMP  next

// func searchFirst(ids []int32, keys []Key, slots []slot) (seen int32)
TEXT ·searchFirst(SB), NOSPLIT, $0-76
	START
	LEAL     (const_lineSlots-1)(R11), R13
	XORL     R12, R12
	VPCMPEQD X3, X3, X3
	VPSRLDQ  $4, X3, X3 // low and high
	PCALIGN  $32

key:
	MOVL    Key_hash(SI), AX
	ANDL    R13, AX
	ADDL    AX, AX
	VMOVDQU (SI), X0
	VPXOR   (R10)(AX*8), X0, X0
	VPTEST  X3, X0
	JNE     line
	MOVL    slot_next(R10)(AX*8), BX
	DECL    BX
	MOVL    BX, (DI)

next:
	ADDQ $16, SI
	ADDQ $4, DI
	CMPQ DI, R8
	JCS  key
	MOVL R12, seen+72(FP)
	VZEROUPPER
	RET

line:
	COMPARE
	CHOOSE
	ORL BX, R12
	JMP next
