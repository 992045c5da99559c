C     CONJUGATE GRADIENTS ON A FIVE-POINT OPERATOR, WRITTEN WITH LEVEL 1
C     ROUTINES THAT SEE THE GRIDS AS VECTORS, AND A LOOP MADE OF GO TO.
      SUBROUTINE BLAS_CG(MAXIT, M, N, SHIFT, B, X, COST)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION B(M,N), X(M,N), R(M,N), P(M,N), Q(M,N)
      COMMON /COEFS/ DIAG
      DIAG = 4.D0 + SHIFT
      MN = M*N
      CALL APPLY(M, N, X, Q)
      CALL VCOPY(MN, B, R)
      CALL VAXPY(MN, -1.D0, Q, R)
      CALL VCOPY(MN, R, P)
      RHO = VDOT(MN, R, R)
      IT = 0
   10 IF (IT .GE. MAXIT .OR. RHO .LT. 1.D-24) GO TO 30
      CALL APPLY(M, N, P, Q)
      ALPHA = RHO/VDOT(MN, P, Q)
      CALL VAXPY(MN, ALPHA, P, X)
      CALL VAXPY(MN, -ALPHA, Q, R)
      OLD = RHO
      RHO = VDOT(MN, R, R)
      DO 20 J = 1, N
         CALL VSCAL(M, RHO/OLD, P(1,J))
         CALL VAXPY(M, 1.D0, R(1,J), P(1,J))
   20 CONTINUE
      IT = IT + 1
      GO TO 10
   30 COST = VDOT(MN, X, X)
      END
C
      SUBROUTINE APPLY(M, N, U, V)
      IMPLICIT DOUBLE PRECISION (A-H,O-Z)
      DIMENSION U(M,*), V(M,*)
      COMMON /COEFS/ D
      DO 10 J = 1, N
      DO 10 I = 1, M
         S = D*U(I,J)
         IF (I .GT. 1) S = S - U(I-1,J)
         IF (I .LT. M) S = S - U(I+1,J)
         IF (J .GT. 1) S = S - U(I,J-1)
         IF (J .LT. N) S = S - U(I,J+1)
   10 V(I,J) = S
      END
C
      SUBROUTINE VCOPY(N, X, Y)
      DOUBLE PRECISION X(N), Y(N)
      DO 10 I = 1, N
   10 Y(I) = X(I)
      END
C
      SUBROUTINE VSCAL(N, A, X)
      DOUBLE PRECISION A, X(1)
      DO 10 I = 1, N
   10 X(I) = A*X(I)
      END
C
      SUBROUTINE VAXPY(N, A, X, Y)
      DOUBLE PRECISION A, X(*), Y(*)
      IF (N .LE. 0) RETURN
      DO 10 I = 1, N
   10 Y(I) = Y(I) + A*X(I)
      END
C
      DOUBLE PRECISION FUNCTION VDOT(N, X, Y)
      DOUBLE PRECISION X(*), Y(*)
      VDOT = 0.D0
      DO 10 I = 1, N
   10 VDOT = VDOT + X(I)*Y(I)
      END
