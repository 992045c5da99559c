C     FORTRAN 77 AS IT WAS WRITTEN: JUMPS, COMMON, DATA AND ODD SPACING.
      PROGRAM LEGACY                                                    LEG00010
      IMPLICIT REAL*8 (A-H,O-Z)
      INCLUDE 'legacy.inc'
      DIMENSION A(NX,NY), B(-2:3), IW(6), W(NX*NY), TAB(2,3)
      REAL SINGLE
      LOGICAL DONE
      CHARACTER*8 NAMES(3), WORD*5
      EXTERNAL SQUARE
      INTRINSIC DSIN
      EQUIVALENCE (A(1,1), W(1))
      DATA B /3*1.5D0, -2.D0, 2*0.25D0/, DONE /.FALSE./
      DATA (IW(I), I = 1, 5, 2) /7, 8, 9/
      DATA ((TAB(I,J), J = 1, 3), I = 1, 2) /1, 2, 3, 4, 5, 6/
      DATA NAMES /'alpha', 'beta', 'it''s'/
      F(X, Y) = X*X + SCALE*Y
      KHALF(K) = K/2
C
      DO 10 J = 1, NY
      DO 10 I = 1, NX
   10 A(I,J) = F(DBLE(I), DBLE(J)) + KHALF(I + J)
      WRITE (*, 900) I, J, W(NX + 2)
  900 FORMAT (1X, 2I4, 6H AND =, F12.5, ' A STRING THAT GOES ON
     &TO THE NEXT LINE')
      D O 2 0 E1 = 1.0D0, 2.0D0, 0.25D0
         G(1,2) = G(1,2) + E1
   20 CON TINUE
      DO20I=1.5
      PRINT *, DO20I, E1, G, NSTEP, TAB
      K = 0
   30 K = K + 1
      IF (MOD(K, 3) - 1) 40, 50, 60
   40 B(0) = B(0) + 1
      GO TO 70
   50 B(1) = B(1)*2
   60 B(2) = B(2) - 1
   70 GOTO (30, 30, 80, 30), K
      DONE = .TRUE.
   80 IF (.NOT. DONE) GO TO 30
      WRITE (6, '(6F8.3, L2, 3I3)') B, DONE, (IW(I), I = 1, 5, 2)
      DO 100 I = 1, 10
         IF (I .EQ. 2) GO TO 100
         IF (I.GE.5.AND.1.EQ.MOD(I,2)) GO TO 110
         CALL COUNT(N)
  100 CONTINUE
  110 PRINT *, I, N
      IF (N .GT. 0) THEN
         IF (N .EQ. 3) GO TO 120
         N = -1
  120 END IF
C     A COLUMN, A ROW, A SUBMATRIX AND THE WHOLE, EACH AS AN ARRAY.
      CALL AXPY(NX - 1, 2.D0, A(2,1), 1, A(1,3), 1)
      CALL AXPY(NY, -1.D0, A(2,1), NX, A(3,1), NX)
      CALL AXPY(NX*NY, 0.5D0, A, 1, A, 1)
      CALL AXPY(2*NX - 3, 0.5D0, A(2,1), 1, A(2,3), 1)
      CALL FILL(A(2,2), NX, 2, 2)
      CALL FILL(W(4), 3, 2, 2)
      CALL FILL(A, 3, 3, 4)
      WRITE (*, 910) ((A(I,J), I = 1, NX), J, J = 1, NY)
  910 FORMAT (5F10.3, I3)
      CALL APPLY(SQUARE, 3.D0)
      CALL APPLY(DSIN, 3.D0)
      CALL REGROUP
      SINGLE = 1./3.
      WORD = NAMES(1)(2:4) // 'xyz'
      PRINT *, SINGLE**2, SINGLE*0.1D0, 2**(-1), -2**2, 7/2*2, WORD
      PRINT *, (NAMES(I), I = 3, 1, -1), DSIGN(2.D0, -0.5D0), IDINT(2.9
     $D0), AMAX1(1., SINGLE, 3.), NINT(-2.5), ISIGN(3, -1), IDIM(5, 3)
	DO 130 I = 6, 1, -2
	N = N +
	1 I
130	CONTINUE
      PRINT *, N, I
      STOP 'FINISHED'
      END
C
      BLOCK DATA
      IMPLICIT REAL*8 (A-H,O-Z)
      INCLUDE 'legacy.inc'
      DATA SCALE, G, NSTEP /0.125D0, 4*1.D0, 12/
      END
C
      SUBROUTINE COUNT(N)
      SAVE CALLS
      INTEGER CALLS
      DATA CALLS /0/
      CALLS = CALLS + 1
      N = CALLS
      END
C
      SUBROUTINE AXPY(N, S, X, INCX, Y, INCY)
      DOUBLE PRECISION S, X(1), Y(*)
      IF (N .LE. 0) RETURN
      IF (INCX .EQ. 1 .AND. INCY .EQ. 1) GO TO 20
      IX = 1
      DO 10 I = 1, N
         Y(1 + (I - 1)*INCY) = Y(1 + (I - 1)*INCY) + S*X(IX)
         IX = IX + INCX
   10 CONTINUE
      RETURN
   20 DO 30 I = 1, N
   30 Y(I) = Y(I) + S*X(I)
      RETURN
      END
C
      SUBROUTINE FILL(A, LDA, M, N)
      REAL*8 A(LDA,*)
      DO J = 1, N
         DO I = 1, M
            A(I,J) = A(I,J) + 100*I + 10*J
         END DO
      END DO
      END
C
      DOUBLE PRECISION FUNCTION SQUARE(X)
      REAL*8 X
      SQUARE = X**2
      END
C
      SUBROUTINE APPLY(FUN, X)
      REAL*8 FUN, X
      PRINT *, FUN(X)
      END
C
      SUBROUTINE REGROUP
      REAL*8 S, FIRST, REST(3)
      COMMON /STATE/ S, FIRST, REST, N
      PRINT *, S, FIRST, REST, N
      END
