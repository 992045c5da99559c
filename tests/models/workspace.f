C     A FORTRAN 77 DRIVER THAT CARVES ITS FIELDS OUT OF ONE WORK ARRAY,
C     KEEPS PADDED FIELDS IN COMMON, AND PASSES PLANES BY AN ELEMENT.
      SUBROUTINE WORKSPACE(NT, NX, NY, NZ, RATE, T, COST)
      INTEGER NT, NX, NY, NZ
      REAL*8 RATE, T(NX,NY,NZ), COST, W(2*NX*NY)
      PARAMETER (MAXLEV = 64)
      REAL*8 DZ
      COMMON /LEVELS/ DZ(MAXLEV)
      IF (NZ .GT. MAXLEV) STOP 'TOO MANY LEVELS'
      DO 10 K = 1, NZ
   10 DZ(K) = 1.D0 + 0.1D0*K
      IFX = 1
      IFY = IFX + NX*NY
      DO 30 IT = 1, NT
         DO 20 K = 1, NZ
            CALL FLUXES(NX, NY, T(1,1,K), W(IFX), W(IFY))
            CALL UPDATE(NX, NY, RATE/DZ(K), W(IFX), W(IFY), T(1,1,K))
   20    CONTINUE
   30 CONTINUE
      COST = 0.D0
      DO 40 K = 1, NZ
      DO 40 J = 1, NY
      DO 40 I = 1, NX
   40 COST = COST + DZ(K)*T(I,J,K)**2
      END
C
      SUBROUTINE FLUXES(NX, NY, T, FX, FY)
      IMPLICIT REAL*8 (A-H,O-Z)
      DIMENSION T(NX,NY), FX(NX,NY), FY(NX,NY)
      FLUX(A, B) = 0.5D0*(A*A + B*B)*(B - A)
      DO 10 J = 1, NY
         JP = MIN0(J + 1, NY)
         DO 10 I = 1, NX
            IP = MOD(I, NX) + 1
            FX(I,J) = FLUX(T(I,J), T(IP,J))
            FY(I,J) = FLUX(T(I,J), T(I,JP))
   10 CONTINUE
      END
C
      SUBROUTINE UPDATE(NX, NY, C, FX, FY, T)
      IMPLICIT REAL*8 (A-H,O-Z)
      DIMENSION T(NX,NY), FX(NX,NY), FY(NX,NY)
      DO 40 J = 1, NY
      DO 40 I = 1, NX
         IM = I - 1
         IF (IM) 10, 10, 20
   10    IM = NX
   20    D = FX(I,J) - FX(IM,J) + FY(I,J)
         IF (J .EQ. 1) GO TO 40
         D = D - FY(I,J-1)
   40 T(I,J) = T(I,J) + C*D
      END
