! Input into integers and logicals of fewer than four bytes.
program short_kinds
  integer(2) :: n, k, depth(4, 3), copy(4, 3), last
  integer(1) :: tiny(5)
  logical(1) :: wet(2)
  character(20) :: text = '3 -1 2 -3 T F'
  namelist /settings/ n
  depth = reshape([(100 * i - 700, i = 1, 12)], [4, 3])
  tiny = 9
  read (text, *) n, (tiny(k), k = 1, n), wet
  print *, n, tiny, wet
  open (9, file='depth.bin', access='stream')
  write (9) depth
  rewind 9
  read (9) copy
  print *, copy + depth
  rewind 9
  read (9) copy(2, :), copy(1, 1)
  print *, copy
  do
    read (9, end=10) last
    n = n + last
  end do
10 print *, n
  text = '40000'
  read (text, *, iostat=i) last
  print *, i /= 0
  text = '&settings n=-12 /'
  read (text, nml=settings)
  print *, n
end
