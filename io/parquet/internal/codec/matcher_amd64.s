//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Element CX of the arrays of the matcher at R8.
#define STARTS  matcher_starts(R8)(CX*4)
#define ENDS    matcher_ends(R8)(CX*4)
#define OFFSETS matcher_offsets(R8)(CX*4)

#define EACH(value, lanes) MOVL $(value), AX; VMOVD AX, X0; VPBROADCASTD X0, lanes
#define LANES(bytes, lanes) MOVQ $(bytes), AX; VMOVQ AX, X0; VPMOVZXBD X0, lanes

// HIGHEST_BIT leaves the number of each lane's highest bit, plus BIAS. The lanes
// must be numbers that a float holds exactly.
#define HIGHEST_BIT(lanes) VCVTDQ2PS lanes, lanes; VPSRLD $23, lanes, lanes
#define BIAS 127

// func findVector(m *matcher, src []byte, windows int, setBits *[256][4]uint64) (n int)
//
// The first loop looks each window up. It leaves the earlier one in offsets, and in
// ends a bit for each byte that they share. The second makes matches of eight at a time.
TEXT ·findVector(SB), NOSPLIT, $0-56
	MOVQ m+0(FP), R8
	MOVQ src_base+8(FP), SI
	MOVQ windows+32(FP), R9
	MOVQ setBits+40(FP), R10
	MOVQ $const_anchorHash, R11
	XORL CX, CX
	PCALIGN $32

window:
	MOVL      STARTS, BX
	MOVQ      const_behind(SI)(BX*1), AX
	IMULQ     R11, AX
	SHRQ      $(64-const_anchorBits), AX
	MOVL      matcher_seen(R8)(AX*4), DX
	MOVL      BX, matcher_seen(R8)(AX*4)
	MOVL      DX, OFFSETS
	VMOVDQU   (SI)(BX*1), Y0
	VPCMPEQB  (SI)(DX*1), Y0, Y0
	VPMOVMSKB Y0, AX
	MOVL      AX, ENDS
	INCQ      CX
	CMPQ      CX, R9
	JLT       window

	VPXOR        Y15, Y15, Y15
	VMOVDQU      Y15, ENDS           // What fills up the last eight shares nothing.
	VPCMPEQD     Y14, Y14, Y14
	VPBROADCASTD matcher_done(R8), Y13 // the reach so far
	EACH(0xff, Y12)
	EACH(BIAS-const_behind, Y11)
	EACH(BIAS, Y10)
	EACH(const_shortestCopy-1, Y9)
	LANES(0x0605040302010000, Y8)    // picks the lane before
	LANES(0x0303030300000000, Y7)    // picks the last of the lower half
	EACH(7, Y6)
	XORL         CX, CX
	XORL         DI, DI

eight:
	VMOVDQU STARTS, Y0
	VMOVDQU ENDS, Y1
	VPSUBD  OFFSETS, Y0, Y2 // Y2: the offset

	VPANDN Y12, Y1, Y3
	VPADDD Y3, Y3, Y3
	VPSUBD Y14, Y3, Y3
	HIGHEST_BIT(Y3)
	VPSUBD Y10, Y3, Y3
	VPADDD Y0, Y3, Y3 // Y3: the start, after the last byte behind that differs

	VPSRLD $const_behind, Y1, Y1
	VPSUBD Y14, Y1, Y4
	VPANDN Y4, Y1, Y1
	HIGHEST_BIT(Y1)
	VPSUBD Y11, Y1, Y1
	VPADDD Y0, Y1, Y1 // Y1: the end, or 0 if no copy can be made of it

	VPSUBD   Y3, Y1, Y4
	VPCMPGTD Y9, Y4, Y4
	VPSRLD   $16, Y2, Y5
	VPCMPEQD Y15, Y5, Y5
	VPAND    Y5, Y4, Y4
	VPAND    Y4, Y1, Y1

	VPSLLDQ  $4, Y1, Y4
	VPMAXSD  Y1, Y4, Y4
	VPSLLDQ  $8, Y4, Y5
	VPMAXSD  Y5, Y4, Y4
	VPERMD   Y4, Y7, Y5
	VPMAXSD  Y5, Y4, Y4 // Y4: the greatest end up to each lane
	VPERMD   Y4, Y8, Y5
	VPBLENDD $1, Y15, Y5, Y5
	VPMAXSD  Y13, Y5, Y5 // Y5: the reach before it
	VPERMD   Y4, Y6, Y4
	VPMAXSD  Y4, Y13, Y13

	VPADDD    Y9, Y5, Y5
	VPCMPGTD  Y5, Y1, Y5
	VMOVMSKPS Y5, AX
	POPCNTL   AX, BX
	SHLL      $5, AX
	VMOVDQU   (R10)(AX*1), Y5
	VPERMD    Y3, Y5, Y3
	VPERMD    Y1, Y5, Y1
	VPERMD    Y2, Y5, Y2
	VMOVDQU   Y3, matcher_starts(R8)(DI*4)
	VMOVDQU   Y1, matcher_ends(R8)(DI*4)
	VMOVDQU   Y2, matcher_offsets(R8)(DI*4)
	ADDQ      BX, DI
	ADDQ      $8, CX
	CMPQ      CX, R9
	JLT       eight
	MOVQ      DI, n+48(FP)
	VZEROUPPER
	RET

// The end of the match before, as done lies just in front of ends.
#define DONE matcher_done(R8)(CX*4)

// func writeVector(m *matcher, dst, src []byte, n int) (newD int)
//
// The first loop leaves in starts the size of each literal, and in offsets the
// bytes of each copy, with their number in the fourth. The second writes them.
TEXT ·writeVector(SB), NOSPLIT, $0-72
	MOVQ m+0(FP), R8
	MOVQ dst_base+8(FP), DI
	ADDQ dst_len+16(FP), DI
	MOVQ src_base+32(FP), SI
	MOVQ n+56(FP), R9
	EACH(const_nearOffset, Y15)
	EACH(const_nearLength, Y14)
	EACH(0xe0, Y13)
	EACH((3<<24)+const_farCode, Y12)
	EACH(const_nearCode-const_farCode-(1<<24), Y11)
	XORL CX, CX

eight:
	VMOVDQU  DONE, Y0
	VPMAXSD  STARTS, Y0, Y1
	VPSUBD   Y0, Y1, Y0
	VMOVDQU  Y0, STARTS
	VMOVDQU  ENDS, Y2
	VPSUBD   Y1, Y2, Y2 // Y2: the length
	VMOVDQU  OFFSETS, Y3
	VPCMPGTD Y2, Y14, Y4
	VPCMPGTD Y3, Y15, Y5
	VPAND    Y5, Y4, Y4 // Y4: near
	VPSRLD   $3, Y3, Y5
	VPAND    Y13, Y5, Y5
	VPADDD   Y11, Y5, Y5
	VPAND    Y4, Y5, Y5
	VPSLLD   $8, Y3, Y3
	VPSLLD   $2, Y2, Y2
	VPADDD   Y12, Y2, Y2
	VPADDD   Y5, Y3, Y3
	VPADDD   Y2, Y3, Y3
	VMOVDQU  Y3, OFFSETS
	ADDQ     $8, CX
	CMPQ     CX, R9
	JLT      eight
	XORL     CX, CX
	PCALIGN  $32

literal:
	MOVL    STARTS, BX
	MOVL    DONE, DX
	LEAL    -4(BX*4), AX
	MOVB    AX, (DI)
	VMOVDQU (SI)(DX*1), Y0
	VMOVDQU Y0, 1(DI)
	CMPL    BX, $32
	JGT     long

copy:
	CMPL BX, $1
	SBBL $-1, BX // The tag counts unless the literal is empty.
	MOVL OFFSETS, AX
	MOVL AX, (DI)(BX*1)
	SHRL $24, AX
	ADDL AX, BX
	ADDQ BX, DI
	INCQ CX
	CMPQ CX, R9
	JLT  literal
	SUBQ dst_base+8(FP), DI
	MOVQ DI, newD+64(FP)
	VZEROUPPER
	RET

long:
	XORL R10, R10
	CMPL BX, $const_shortLiteral
	JLE  bytes
	LEAL -1(BX), AX
	MOVL AX, 1(DI)
	BSRL AX, AX
	SHRL $3, AX
	LEAL (4*const_shortLiteral)(AX*4), R11
	MOVB R11, (DI)
	LEAQ 1(DI)(AX*1), DI

bytes:
	VMOVDQU (SI)(DX*1), Y0
	VMOVDQU Y0, 1(DI)(R10*1)
	ADDL    $32, DX
	ADDL    $32, R10
	CMPL    R10, BX
	JLT     bytes
	JMP     copy
