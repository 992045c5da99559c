C     FLUXONS IN A WIDE JOSEPHSON JUNCTION: THE DAMPED, DRIVEN
C     SINE-GORDON EQUATION BY LEAPFROG. THE EDGES ARE HELD.
      SUBROUTINE JUNCTN(NT, NX, NY, DT, H, DAMP, BIAS, CRIT, PHI, OLD,
     &                  COST)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION CRIT(NX,NY), PHI(NX,NY), OLD(NX,NY)
C     TWO STEPS AT A TIME, SO THAT THE LEVELS NEED NO COPYING.
      DO 10 N = 1, NT, 2
         CALL LEAP(NX, NY, DT, H, DAMP, BIAS, CRIT, PHI, OLD)
         CALL LEAP(NX, NY, DT, H, DAMP, BIAS, CRIT, OLD, PHI)
   10 CONTINUE
      COST = 0.0D0
      DO 30 J = 1, NY - 1
         DO 20 I = 1, NX - 1
            PT = (PHI(I,J) - OLD(I,J)) / DT
            PX = (PHI(I+1,J) - PHI(I,J)) / H
            PY = (PHI(I,J+1) - PHI(I,J)) / H
            COST = COST + H * H * (0.5D0 * (PT**2 + PX**2 + PY**2)
     &           + CRIT(I,J) * (1.0D0 - COS(PHI(I,J))))
   20    CONTINUE
   30 CONTINUE
      END

C     B GOES FROM THE LEVEL BEFORE A TO THE LEVEL AFTER IT.
      SUBROUTINE LEAP(NX, NY, DT, H, DAMP, BIAS, CRIT, A, B)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION CRIT(NX,NY), A(NX,NY), B(NX,NY)
      G = 0.5D0 * DAMP * DT
      DO 20 J = 2, NY - 1
         DO 10 I = 2, NX - 1
            SIDES = A(I-1,J) + A(I+1,J) + A(I,J-1) + A(I,J+1)
            DIAGS = A(I-1,J-1) + A(I+1,J-1) + A(I-1,J+1) + A(I+1,J+1)
            FORCE = (4.0D0 * SIDES + DIAGS - 20.0D0 * A(I,J))
     &            / (6.0D0 * H * H) - CRIT(I,J) * SIN(A(I,J)) + BIAS
            B(I,J) = (2.0D0 * A(I,J) - (1.0D0 - G) * B(I,J)
     &             + DT * DT * FORCE) / (1.0D0 + G)
   10    CONTINUE
   20 CONTINUE
      END
