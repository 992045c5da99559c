C     CAHN-HILLIARD PHASE SEPARATION IN A PERIODIC BOX, WITH A RIM OF
C     GHOST CELLS THAT IS FILLED BY HAND.
      SUBROUTINE SPINODAL(NSTEP, M, N, DT, GAMMA, PHI, COST)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION PHI(0:M+1,0:N+1), CHEM(0:M+1,0:N+1)
      WELL(P) = P**3 - P
      ISTEP = 0
    5 IF (ISTEP .GE. NSTEP) GO TO 50
      CALL RIM(PHI, M, N)
      DO 10 J = 1, N
      DO 10 I = 1, M
   10 CHEM(I,J) = WELL(PHI(I,J)) - GAMMA*DEL2(PHI, M, I, J)
      CALL RIM(CHEM, M, N)
      DO 20 J = 1, N
      DO 20 I = 1, M
   20 PHI(I,J) = PHI(I,J) + DT*DEL2(CHEM, M, I, J)
      ISTEP = ISTEP + 1
      GO TO 5
   50 COST = 0.D0
      DO 60 J = 1, N
      DO 60 I = 1, M
   60 COST = COST + (PHI(I,J)**2 - 1.D0)**2
      END
C
      DOUBLE PRECISION FUNCTION DEL2(A, M, I, J)
      DOUBLE PRECISION A(0:M+1,0:*)
      DEL2 = A(I-1,J) + A(I+1,J) + A(I,J-1) + A(I,J+1) - 4*A(I,J)
      END
C
      SUBROUTINE RIM(A, M, N)
      DOUBLE PRECISION A(0:M+1,0:N+1)
      DO 10 J = 1, N
         A(0,J) = A(M,J)
         A(M+1,J) = A(1,J)
   10 CONTINUE
      DO 20 I = 0, M + 1
         A(I,0) = A(I,N)
         A(I,N+1) = A(I,1)
   20 CONTINUE
      END
