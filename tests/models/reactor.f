C     CRITICALITY OF A REACTOR CORE: TWO-GROUP NEUTRON DIFFUSION BY
C     POWER ITERATION, WITH A FEW JACOBI SWEEPS FOR EACH GROUP.  CROSS
C     SECTIONS GO BY MATERIAL, AND THE FLUX IS ZERO ON THE OUTER CELLS.
C     THE COST IS THE SQUARED REACTIVITY PLUS A MEASURE OF PEAKING.
      SUBROUTINE REACTOR(NOUT, NIN, NX, NY, NZ, NMAT, H, MAT, DIF, REM,
     &                   FIS, SCAT, PHI, COST)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION MAT(NX,NY,NZ), PHI(NX,NY,NZ,2)
      DIMENSION DIF(NMAT,2), REM(NMAT,2), FIS(NMAT,2), SCAT(NMAT)
      DIMENSION POWER(NX,NY,NZ), SRC(NX,NY,NZ), WORK(NX,NY,NZ)
      EIGEN = 1.0D0
      CALL FISSN(NX, NY, NZ, NMAT, MAT, FIS, PHI, POWER, TOTAL)
      DO 40 IOUT = 1, NOUT
         DO 30 IG = 1, 2
            DO 10 K = 2, NZ - 1
            DO 10 J = 2, NY - 1
            DO 10 I = 2, NX - 1
               IF (IG .EQ. 1) THEN
                  SRC(I,J,K) = POWER(I,J,K) / EIGEN
               ELSE
                  SRC(I,J,K) = SCAT(MAT(I,J,K)) * PHI(I,J,K,1)
               END IF
   10       CONTINUE
            DO 20 IN = 1, NIN
               CALL SWEEP(NX, NY, NZ, NMAT, H, MAT, DIF(1,IG),
     &                    REM(1,IG), SRC, PHI(1,1,1,IG), WORK)
   20       CONTINUE
   30    CONTINUE
         BEFORE = TOTAL
         CALL FISSN(NX, NY, NZ, NMAT, MAT, FIS, PHI, POWER, TOTAL)
         EIGEN = EIGEN * TOTAL / BEFORE
   40 CONTINUE
      PEAK = 0.0D0
      DO 50 K = 1, NZ
      DO 50 J = 1, NY
      DO 50 I = 1, NX
         PEAK = PEAK + (POWER(I,J,K) / TOTAL)**2
   50 CONTINUE
      COST = (1.0D0 - 1.0D0 / EIGEN)**2 + 1.0D-2 * PEAK * NX * NY * NZ
      END

      SUBROUTINE FISSN(NX, NY, NZ, NMAT, MAT, FIS, PHI, POWER, TOTAL)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION MAT(NX,NY,NZ), FIS(NMAT,2), PHI(NX,NY,NZ,2)
      DIMENSION POWER(NX,NY,NZ)
      TOTAL = 0.0D0
      DO 10 K = 1, NZ
      DO 10 J = 1, NY
      DO 10 I = 1, NX
         M = MAT(I,J,K)
         POWER(I,J,K) = FIS(M,1)*PHI(I,J,K,1) + FIS(M,2)*PHI(I,J,K,2)
         TOTAL = TOTAL + POWER(I,J,K)
   10 CONTINUE
      END

      SUBROUTINE SWEEP(NX, NY, NZ, NMAT, H, MAT, D, R, SRC, F, WORK)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION MAT(NX,NY,NZ), D(NMAT), R(NMAT)
      DIMENSION SRC(NX,NY,NZ), F(NX,NY,NZ), WORK(NX,NY,NZ)
C     THE HARMONIC MEAN KEEPS THE CURRENT CONTINUOUS BETWEEN MATERIALS.
      FACE(A, B) = 2.0D0 * A * B / ((A + B) * H * H)
      DO 10 K = 2, NZ - 1
      DO 10 J = 2, NY - 1
      DO 10 I = 2, NX - 1
         M = MAT(I,J,K)
         CW = FACE(D(M), D(MAT(I-1,J,K)))
         CE = FACE(D(M), D(MAT(I+1,J,K)))
         CS = FACE(D(M), D(MAT(I,J-1,K)))
         CN = FACE(D(M), D(MAT(I,J+1,K)))
         CB = FACE(D(M), D(MAT(I,J,K-1)))
         CT = FACE(D(M), D(MAT(I,J,K+1)))
         WORK(I,J,K) = (SRC(I,J,K) + CW * F(I-1,J,K) + CE * F(I+1,J,K)
     &               + CS * F(I,J-1,K) + CN * F(I,J+1,K)
     &               + CB * F(I,J,K-1) + CT * F(I,J,K+1))
     &               / (R(M) + CW + CE + CS + CN + CB + CT)
   10 CONTINUE
      DO 20 K = 2, NZ - 1
      DO 20 J = 2, NY - 1
      DO 20 I = 2, NX - 1
         F(I,J,K) = WORK(I,J,K)
   20 CONTINUE
      END
