# A dye leaks into a river from the bed, and is seen downstream. Where does it come from?
# i runs downstream and j across. There is no order, and no module has a backward.

defval NX 96
defval NY 32
defval NT 120

hat_name "plume.h"

traj Fixed M 0 1
traj Hours M 1 NT

space Bed     M NX NY Fixed
space Section M NY    Fixed
space River   M NX NY Hours

modul Leak    space Bed     noward output 1 target
modul Current space Section noward output 1
modul Flux    space River   input 4 output 2 tempo
modul Dye     space River   input 6 output 1 tempo cout

ctin Flux 1 from Dye     1 i   j   t-1
ctin Flux 2 from Dye     1 i+1 j   t-1
ctin Flux 3 from Dye     1 i   j+1 t-1
ctin Flux 4 from Current 1 j

ctin Dye 1    from Dye  1    i   j   t-1
ctin Dye 2..3 from Flux 1..2 i   j   t
ctin Dye 4    from Flux 1    i-1 j   t
ctin Dye 5    from Flux 2    i   j-1 t
ctin Dye 6    from Leak 1    i   j

insert_fct arg put_leak
insert_fct     find_leak
