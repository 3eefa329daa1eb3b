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

// EQUAL leaves in AX a bit for each four bytes of the line at DX that equal those of key.
#define EQUAL(key) \
	VPCMPEQD (DX), key, Y1; VPCMPEQD 32(DX), key, Y2; \
	VMOVMSKPS Y1, AX; VMOVMSKPS Y2, BX; SHLL $8, BX; ORL BX, AX

// COMPARE prefetches the line of a later key, and is EQUAL for this one and its home line.
#define COMPARE \
	LEAQ (16*const_keysAhead)(SI), AX; CMPQ AX, R9; CMOVQHI R9, AX; \
	MOVL Key_hash(AX), AX; ANDL R11, AX; ADDQ AX, AX; PREFETCHT0 (R10)(AX*8); \
	MOVL Key_hash(SI), DX; ANDL R11, DX; ADDQ DX, DX; LEAQ (R10)(DX*8), DX; \
	VBROADCASTI128 (SI), Y0; EQUAL(Y0)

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

// func searchLines(ids []int32, keys []Key, slots []slot, spans *uint64, heap []byte)
TEXT ·searchLines(SB), NOSPLIT, $0-104
	START
	MOVQ    spans+72(FP), R12
	MOVQ    heap_base+80(FP), R14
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
	SHRQ    $const_lengthBits, CX
	PREFETCHT0 (R14)(CX*1)
	PREFETCHT0 31(R14)(CX*1)
	ADDQ    $8, R12
	ADDQ    $16, SI
	ADDQ    $4, DI
	CMPQ    DI, R8
	JCS     key
	VZEROUPPER
	RET

// SAME_TEXT goes on if span a of one text equals span b of another, and otherwise jumps to differs. It changes a, b, mask and CX.
#define SAME_TEXT(a, textOfA, b, textOfB, mask, differs) \
	MOVL a, mask; XORL b, mask; TESTL $((1<<const_lengthBits)-1), mask; JNE differs; \
	MOVL b, CX; ANDL $((1<<const_lengthBits)-1), CX; \
	SHRQ $const_lengthBits, a; SHRQ $const_lengthBits, b; ADDQ textOfA, a; ADDQ textOfB, b; \
	JMP bytes; \
more: \
	ADDQ $32, a; ADDQ $32, b; SUBL $32, CX; TESTL mask, mask; JNE differs; \
bytes: \
	VMOVDQU (a), Y1; VPCMPEQB (b), Y1, Y1; VPMOVMSKB Y1, mask; NOTL mask; \
	CMPL CX, $32; JGT more; BZHIL CX, mask, mask; JNE differs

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
	// With no span, nothing is compared, and the heap stands in for the key's text.
	MOVQ    (R12), BX
	MOVQ    Key_low(SI), AX
	MOVQ    R10, R13
	TESTQ   BX, BX
	CMOVQEQ BX, AX
	CMOVQEQ R11, R13
	SAME_TEXT(AX, R13, BX, R11, DX, differs)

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

// LATER leaves in SI the key that is n positions on, if there is one, and in DX its home line.
#define LATER(n) \
	LEAQ (4*(n))(R8), SI; CMPQ SI, R9; CMOVQCC R8, SI; MOVL (SI), SI; SHLQ $4, SI; ADDQ R14, SI; \
	MOVL Key_hash(SI), DX; ANDL R11, DX; SHLQ $4, DX; ADDQ R10, DX

// func insertLines(t *Table, ids []int32, keys []Key, positions, fresh []int32, slots []slot, data, heap []byte) (done int)
//
//	R8, R9   the next position, and the end of them   R10, R11  as in the searches
//	R12      the count of keys                        R13       the next place in fresh
//	DI, SI   the position of a key, and the key       R14       the keys
TEXT ·insertLines(SB), NOSPLIT, $0-184
	MOVQ    keys_base+32(FP), R14
	MOVQ    positions_base+56(FP), R8
	MOVQ    positions_len+64(FP), R9
	LEAQ    (R8)(R9*4), R9
	MOVQ    fresh_base+80(FP), R13
	MOVQ    slots_base+104(FP), R10
	MOVQ    slots_len+112(FP), R11
	SUBQ    $const_lineSlots, R11
	MOVQ    t+0(FP), R15
	MOVQ    Table_count(R15), R12
	VPXOR   Y3, Y3, Y3
	PCALIGN $32

key:
	CMPQ       R11, $const_cachedSlots
	JCS        own
	LATER(const_keysAhead)
	PREFETCHT0 (DX)

	// The line of a nearer key has come. If it is full, that key needs the next.
	LATER(const_keysAhead/2)
	EQUAL(Y3)
	ANDL       $0x8888, AX
	CMPL       AX, $1
	SBBL       AX, AX
	ANDL       $64, AX
	PREFETCHT0 (DX)(AX*1)
	CMPQ       heap_len+160(FP), $0
	JEQ        own

	// A long key's text will be copied or, if the line has its hash, compared with the heap's.
	MOVLQSX        Key_high(SI), AX
	SARQ           $63, AX
	ANDQ           Key_low(SI), AX
	SHRQ           $const_lengthBits, AX
	ADDQ           data_base+128(FP), AX
	PREFETCHT0     (AX)
	PREFETCHT0     63(AX)
	VBROADCASTI128 (SI), Y0
	EQUAL(Y0)
	ANDL           $0x4444, AX
	TZCNTL         AX, AX
	SBBQ           CX, CX
	ANDL           $12, AX
	ANDNQ          slot_low(DX)(AX*4), CX, CX
	SHRQ           $const_lengthBits, CX
	ADDQ           heap_base+152(FP), CX
	PREFETCHT0     (CX)
	PREFETCHT0     63(CX)

own:
	MOVLQZX        (R8), DI
	LEAQ           (DI)(DI*1), SI
	LEAQ           (R14)(SI*8), SI
	VBROADCASTI128 (SI), Y0
	MOVL           Key_hash(SI), CX

line:
	ANDL  R11, CX
	LEAQ  (CX)(CX*1), DX
	LEAQ  (R10)(DX*8), DX
	EQUAL(Y0)
	MOVL  Key_high(SI), BX
	SARL  $31, BX
	ANDL  $0x3333, BX
	ORL   BX, AX
	ANDL  $0x7777, AX
	ADDL  $0x1111, AX
	ANDL  $0x8888, AX
	JNE   known
	ADDL  $const_lineSlots, CX
	EQUAL(Y3)
	NOTL  AX
	ANDL  $0x8888, AX
	CMPL  AX, $0x8888
	JEQ   line
	CMPQ  R12, Table_capacity(R15)
	JGE   stop

	// The product has the bits of the four taken slots side by side.
	IMUL3L  $0x249, AX, AX
	SHRL    $12, AX
	ANDL    $15, AX
	MOVL    Key_hash(SI), BX
	ANDL    $(const_lineSlots-1), BX
	LEAQ    ·firstVacant(SB), CX
	ADDQ    BX, CX
	MOVBLZX (CX)(AX*4), AX
	SHLL    $4, AX
	ADDQ    AX, DX
	CMPL    Key_high(SI), $0
	JLT     long
	VMOVDQU X0, (DX)

added:
	MOVL R12, BX
	INCQ R12
	MOVL R12, slot_next(DX)
	MOVL DI, (R13)
	ADDQ $4, R13

next:
	MOVQ ids_base+8(FP), AX
	MOVL BX, (AX)(DI*4)
	ADDQ $4, R8
	CMPQ R8, R9
	JCS  key

stop:
	MOVQ R12, Table_count(R15)
	SUBQ positions_base+56(FP), R8
	SHRQ $2, R8
	MOVQ R8, done+176(FP)
	VZEROUPPER
	RET

known:
	TZCNTL AX, AX
	MOVL   (DX)(AX*4), BX
	DECL   BX
	CMPL   Key_high(SI), $0
	JGE    next
	MOVQ   -slot_next(DX)(AX*4), DX
	MOVQ   Key_low(SI), SI
	SAME_TEXT(SI, data_base+128(FP), DX, heap_base+152(FP), AX, stop)
	JMP    next

long:
	MOVQ    Key_low(SI), SI
	MOVL    SI, CX
	ANDL    $((1<<const_lengthBits)-1), CX
	MOVQ    Table_heapUsed(R15), BX
	LEAQ    (BX)(CX*1), AX
	CMPQ    AX, heap_len+160(FP)
	JGT     stop
	MOVQ    AX, Table_heapUsed(R15)
	MOVQ    BX, AX
	SHLQ    $const_lengthBits, AX
	ORQ     CX, AX
	VMOVDQU X0, (DX)
	MOVQ    AX, slot_low(DX)
	SHRQ    $const_lengthBits, SI
	ADDQ    data_base+128(FP), SI
	ADDQ    heap_base+152(FP), BX

copy:
	// Both buffers have 64 bytes of slack.
	VMOVDQU (SI), Y1
	VMOVDQU 32(SI), Y2
	VMOVDQU Y1, (BX)
	VMOVDQU Y2, 32(BX)
	ADDQ    $64, SI
	ADDQ    $64, BX
	SUBL    $64, CX
	JGT     copy
	JMP     added
