# Every construct of the description, on grids with no size in common.
defval NX 7
defval NY 10
defval LAST 10

hat_name zoo
option o_gradtest
option O_M1QN3 M2QN1
exec disp_option

traj Once  M 0 1
traj Slow  M 1 0 2 4     | a step for every two of Days
traj Days  M 2 8
traj Table M 0 0 3 3     // never steps

space Line  M NX Once
space Point M 1 Once
space Sky   M NX NY Slow
space Lake  M NX NY Days
space Bank  M NX Days
space Cube  M 6 7 6 Days
space Gauge M 1 Days
space Cloud M NY Table

modul Raw   space Line  noward output 1 target
modul Rate  space Point noward output 2 target
modul Rain  space Cloud noward output 1 tempo
modul Inlet space Bank  input 1 output 1 tempo      # no order names it, so it is data
modul Kappa space Line  input 3 output 1
modul Wind  space Sky   input 2 output 2 tempo target
modul Heat  space Lake  input 8 output 1 tempo cout target
modul Salt  space Lake  clonof Heat
modul Dye   space Lake  clonol Heat
modul Sum   space Lake  input 3 output 1 tempo
modul Wave  space Lake  input 3 output 1 tempo cout
modul Mean  space Bank  input array NY output 1 tempo cout
modul Cell  space Cube  input 4 output 1 tempo cout
modul Total space Gauge input 3 output 1 cout

ctin Kappa 1 from Raw  1 i
ctin Kappa 2 from Raw  1 i+1
ctin Kappa 3 from Rate 1 1

ctin Wind 1 from Wind  2 i+1 j t-1
ctin Wind 2 from Kappa 1 i

ctin Heat 1    from Heat  1    i-1 j t-1
ctin Heat 2    from Heat  1    i 1 t-2
ctin Heat 3    from Kappa 1    i
ctin Heat 4..5 from Wind  1..2 i j t
ctin Heat 6    from Rain  1    j t
ctin Heat 7    from Mean  1    i t-1
ctin Heat 8    from Inlet 1    i t-1

ctin Salt 1    from Salt  1    i j+2 t-2
ctin Salt 2    from Heat  1    i-1 j t
ctin Salt 3    from Rate  2    1
ctinm Salt 4..5 from Wind 1..2 i j-1 t-1
ctin Salt 6    from Rain  1    j t
ctin Salt 7    from Wave  1    i j t-1
ctin Salt 8    from Salt  1    j i t-1

ctin Dye 1..6 from Salt 1 i 2..7 t-1
ctin Dye 7    from Dye  1 i j t-1
ctin Dye 8    from Heat 1 i+9 j t

ctin Sum 1 from Sum  1 i j+1 t
ctin Sum 2 from Salt 1 i j t
ctin Sum 3 from Dye  1 i j t

ctin Wave 1 from Wave 1 i-1 j t
ctin Wave 2 from Wave 1 i j-1 t
ctin Wave 3 from Sum  1 i j t

ctin Mean 1..NY from Heat 1 i 1..LAST t

ctin Cell 1 from Cell 1 i j k-1 t
ctin Cell 2 from Cell 1 i+1 j k t-1
ctin Cell 3 from Wave 1 i j t
ctin Cell 4 from Mean 1 k t

ctin Total 1 from Cell 1 2 3 4 t
ctin Total 2 from Sum  1 NX 1 t
ctin Total 3 from Rate 2 i

order modinspace Line  order YA1 Kappa forder  forder
order modinspace Sky   order YB2 YA1 Wind forder  forder
order modinspace Lake
  order YA1
    order YA2 Heat Salt Dye forder
    order YB2 Sum forder
  forder
  order YA2 YA1 Wave forder
forder
order modinspace Bank  order YB1 Mean forder  forder
order modinspace Cube  order YB1 YA3 YA2 Cell forder  forder
order modinspace Gauge order YA1 Total forder  forder

order spaceintraj Once Line forder
order spaceintraj Slow Sky forder
order spaceintraj Days Lake Bank Cube Gauge forder

insert_fct arg set_gain
insert_fct arg print_gradients
