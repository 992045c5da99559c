# Figure 1 of Nardi, Badran, Fortin and Thiria, "YAO: a generator of parallel code for variational
# data assimilation applications", with the numbers and forders that it leaves out.
traj T M 1 4
space S M 20 16 T

modul F1 space S input 1 output 1 tempo target
modul F2 space S input 4 output 1 tempo
modul F3 space S clonol F1
modul F4 space S input 2 output 1 tempo

ctin F1 1 from F1 1 i   j-1 t-1
ctin F2 1 from F1 1 i   j+1 t
ctin F2 2 from F3 1 i-1 j+1 t
ctin F2 3 from F3 1 i   j   t-1
ctin F2 4 from F4 1 i+1 j   t
ctin F3 1 from F1 1 i-1 j   t-1
ctin F4 1 from F3 1 i   j   t
ctin F4 2 from F2 1 i   j+1 t

order modinspace S
  order YA1 order YA2 F1 F3 forder forder
  order YB1 order YB2 F2 F4 forder forder
forder
order spaceintraj T S forder
