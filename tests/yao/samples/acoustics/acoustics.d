# Nine modules, shaped as the YAO paper's text on marine acoustics says: a tridiagonal system in
# depth (j) is set up, and solved while marching in range (i). There are six components on five
# levels, and the two on the second level are parallel.
traj Once M 0 1
space Sea M 24 18 Once

modul Speed space Sea noward output 1 target
modul Index space Sea input 2 output 1
modul C     space Sea clonof Index
modul B     space Sea clonof Index
modul Bet   space Sea clonof Index
modul Gam   space Sea clonof Index
modul R     space Sea clonof Index
modul Xt    space Sea clonof Index
modul Psi   space Sea clonof Index
modul Psifd space Sea clonof Index cout

ctin Index 1 from Speed 1 i   j
ctin Index 2 from Speed 1 i   1
ctin C     1 from Index 1 i   j
ctin C     2 from Speed 1 i   j
ctin B     1 from Index 1 i   j
ctin B     2 from Index 1 i   j-1
ctin Gam   1 from C     1 i   j-1
ctin Gam   2 from Bet   1 i   j-1
ctin Bet   1 from B     1 i   j
ctin Bet   2 from Gam   1 i   j
ctin R     1 from Psi   1 i-1 j
ctin R     2 from Bet   1 i   j
ctin Xt    1 from R     1 i   j
ctin Xt    2 from Xt    1 i   j-1
ctin Psi   1 from Xt    1 i   j
ctin Psi   2 from Psi   1 i   j+1
ctin Psifd 1 from Psi   1 i   j
ctin Psifd 2 from Psi   1 i-1 j

order modinspace Sea
  order YA1
    order YA2 Index B C Gam Bet R Xt forder
    order YB2 Psi Psifd forder
  forder
forder
order spaceintraj Once Sea forder
