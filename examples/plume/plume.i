# Make observations from a known leak.
put_leak 20 12
find_leak
forward
outoobs Dye 1 11 31 61 121
cost lms 0.5

# Forget the leak, test the gradient, and find it again between 0 and 1.
setstate Leak 0.001
testof 1 0.1 10 6
setstate Leak 1
setm_xsup
setstate Leak 0
setm_xinf
set_nbiter 60
runm2
find_leak
