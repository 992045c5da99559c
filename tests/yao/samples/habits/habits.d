# No order, single precision, accessors in a module, and hooks that are part of the model.
defval N 12
hat_name "habits.h"
option O_REAL float

traj Hours M 1 5
space Rod M N Hours

modul Mirror space Rod input 1 output 1 tempo cout
modul Warm   space Rod input 2 output 1 tempo cout target

ctin Mirror 1 from Warm 1 i+1 t
ctin Warm   1 from Warm 1 i   t-1
ctin Warm   2 from Warm 1 i+1 t

insert_fct arg choose
insert_fct evaluate
insert_fct overreach
insert_fct leave
