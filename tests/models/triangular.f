C     ADDS A GRAM MATRIX TO THE LOWER TRIANGLE OF S, MIRRORS IT, AND
C     SOLVES THAT TRIANGLE AGAINST SEVERAL RIGHT-HAND SIDES.
      SUBROUTINE TRIANGULAR(N, K, NRHS, X, S, B, COST)
      INTEGER N, K, NRHS, I, J, L
      DOUBLE PRECISION X(N,K), S(N,N), B(N,NRHS), COST
      DO 30 J = 1, N
         DO 20 L = 1, K
            DO 10 I = J, N
               S(I,J) = S(I,J) + X(I,L)*X(J,L)
   10       CONTINUE
   20    CONTINUE
   30 CONTINUE
      DO 40 J = 2, N
      DO 40 I = 1, J - 1
   40 S(I,J) = S(J,I)
      DO 70 L = 1, NRHS
         DO 60 J = 1, N
            B(J,L) = B(J,L)/S(J,J)
            DO 50 I = J + 1, N
   50       B(I,L) = B(I,L) - S(I,J)*B(J,L)
   60    CONTINUE
   70 CONTINUE
      COST = 0
      DO 80 L = 1, NRHS
      DO 80 I = 1, N
   80 COST = COST + B(I,L)**2
      END
