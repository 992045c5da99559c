C     Advection and relaxation as old codes write them: a scheme number,
C     line buffers, colours by a flipping index, and unrolled BLAS.
      SUBROUTINE OLDHAB(NX, NY, NT, LIM, Q, P, DRAG, KIND, WORK, COST)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION Q(NX,NY), P(NX,NY), DRAG(3), KIND(NX,NY), WORK(NX)
      COMMON /LINES/ FLUX(20000)
      LOGICAL CALM
      COST = 0
      DO 90 N = 1, NT
        DO 30 J = 1, NY
          DO 10 I = 1, NX
   10     WORK(I) = Q(I,J) * DRAG(KIND(I,J))
          DO 20 I = 2, NX
            IF (LIM .EQ. 1) FACE = WORK(I-1)
            IF (LIM .EQ. 2) FACE = (WORK(I-1) + WORK(I)) / 2
   20     FLUX(I) = FACE * Q(I,J)
          DO 30 I = 2, NX - 1
   30   Q(I,J) = Q(I,J) - FLUX(I+1) + FLUX(I)
        JSW = 1
        DO 50 IPASS = 1, 2
          ISW = JSW
          DO 45 J = 2, NY - 1
            DO 40 I = ISW + 1, NX - 1, 2
   40       P(I,J) = (P(I-1,J) + P(I+1,J) + P(I,J-1) + Q(I,J)) / 4
   45     ISW = 3 - ISW
   50   JSW = 3 - JSW
        CALM = .TRUE.
        PMAX = 0
        DO 60 J = 1, NY
        DO 60 I = 1, NX
          CALM = CALM .AND. Q(I,J) .LT. 9
          IF (P(I,J) .LE. PMAX) GO TO 60
          PMAX = P(I,J)
          QMAX = Q(I,J)
   60   CONTINUE
        IF (CALM) COST = COST + PMAX * QMAX + DOT(NX * NY, P, Q)
   90 CONTINUE
      END

      DOUBLE PRECISION FUNCTION DOT(N, X, Y)
      DOUBLE PRECISION X(*), Y(*)
      DOT = 0
      IF (N .LE. 0) RETURN
      M = MOD(N, 3)
      DO 10 I = 1, M
   10 DOT = DOT + X(I) * Y(I)
      IF (N .LT. 3) RETURN
      DO 20 I = M + 1, N, 3
   20 DOT = DOT + X(I) * Y(I) + X(I+1) * Y(I+1) + X(I+2) * Y(I+2)
      END
