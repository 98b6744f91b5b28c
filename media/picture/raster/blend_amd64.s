//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Adds 16 samples of rows X4 and X5, times the pair of weights in X8, to the sums X0 to X3.
#define ACCUMULATE \
	PSHUFD    $0, X8, X8 \
	MOVO      X4, X6     \
	PUNPCKLBW X5, X4     \
	PUNPCKHBW X5, X6     \
	MOVO      X4, X5     \
	MOVO      X6, X7     \
	PUNPCKLBW X9, X4     \
	PUNPCKHBW X9, X5     \
	PUNPCKLBW X9, X6     \
	PUNPCKHBW X9, X7     \
	PMADDWL   X8, X4     \
	PMADDWL   X8, X5     \
	PMADDWL   X8, X6     \
	PMADDWL   X8, X7     \
	PADDL     X4, X0     \
	PADDL     X5, X1     \
	PADDL     X6, X2     \
	PADDL     X7, X3

// func blendRowsSSE2(dst, src *byte, width int, offsets *int, weights *int16, rows int)
// Every amd64 processor has SSE2. width is a positive multiple of 16.
TEXT ·blendRowsSSE2(SB), NOSPLIT, $0-48
	MOVQ   dst+0(FP), DI
	MOVQ   src+8(FP), SI
	MOVQ   width+16(FP), CX
	MOVQ   offsets+24(FP), R8
	MOVQ   weights+32(FP), R9
	MOVQ   rows+40(FP), R10
	DECQ   R10              // the last row
	PXOR   X9, X9
	MOVQ   $const_half, AX
	MOVQ   AX, X10
	PSHUFD $0, X10, X10

columns:
	MOVO X10, X0
	MOVO X10, X1
	MOVO X10, X2
	MOVO X10, X3
	XORQ BX, BX

pairs:
	CMPQ  BX, R10
	JGT   store
	MOVQ  (R8)(BX*8), AX
	MOVOU (SI)(AX*1), X4
	JEQ   single
	MOVQ  8(R8)(BX*8), AX
	MOVOU (SI)(AX*1), X5
	MOVL  (R9)(BX*2), X8
	ACCUMULATE
	ADDQ  $2, BX
	JMP   pairs

single:
	MOVWLZX (R9)(BX*2), AX // its partner's weight is zero
	MOVQ    AX, X8
	ACCUMULATE

store:
	PSRAL    $const_weightBits, X0
	PSRAL    $const_weightBits, X1
	PSRAL    $const_weightBits, X2
	PSRAL    $const_weightBits, X3
	PACKSSLW X1, X0
	PACKSSLW X3, X2
	PACKUSWB X2, X0
	MOVOU    X0, (DI)
	ADDQ     $16, DI
	ADDQ     $16, SI
	SUBQ     $16, CX
	JNZ      columns
	RET

// func blendColumnsSSE2(dst, line *byte, across *taps, n int)
TEXT ·blendColumnsSSE2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ line+8(FP), SI
	MOVQ across+16(FP), R8
	MOVQ n+24(FP), CX
	PXOR X9, X9
	MOVQ $const_half, AX
	MOVQ AX, X10

sample:
	MOVQ taps_first(R8), R9
	ADDQ SI, R9
	MOVQ taps_weights(R8), R10
	MOVQ taps_weights+8(R8), R11 // how many
	MOVO X10, X0
	XORQ BX, BX

eight:
	MOVQ      (R9)(BX*1), X1
	MOVOU     (R10)(BX*2), X2
	PUNPCKLBW X9, X1
	PMADDWL   X2, X1
	PADDL     X1, X0
	ADDQ      $8, BX
	CMPQ      BX, R11
	JLT       eight

	// Add up the four lanes.
	PSHUFD   $0x4e, X0, X1
	PADDL    X1, X0
	PSHUFD   $0xb1, X0, X1
	PADDL    X1, X0
	PSRAL    $const_weightBits, X0
	PACKSSLW X0, X0
	PACKUSWB X0, X0
	MOVQ     X0, AX
	MOVB     AX, (DI)
	INCQ     DI
	ADDQ     $taps__size, R8
	DECQ     CX
	JNZ      sample
	RET
