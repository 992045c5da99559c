! Arguments, files, strings and routines written in C. It is run with the arguments "7 abc".
#define TWICE(x) (2*(x))
program files
  use iso_fortran_env, only: error_unit, output_unit
  implicit none
  interface
    function scaled(x, factor) bind(c, name='scale_by')
      use iso_c_binding
      real(c_double), value :: x
      integer(c_int), value :: factor
      real(c_double) :: scaled
    end function
  end interface
  character(len=32) :: argument, name
  character(len=:), allocatable :: title
  character(6), parameter :: labels(2) = [character(6) :: 'first', 'second']
  integer :: n, unit, status, i, j, k, total, steps = 3
  integer, allocatable :: seed(:)
  double precision :: values(5), rate = 0.5d0, weights(0:2) = 1
  double precision, allocatable :: u(:, :), back(:, :)
  logical :: is_there, flags(2)
  namelist /settings/ steps, rate, weights, name

  call get_command_argument(1, argument)
  read (argument, *) n
  call getarg(2, name)
  title = 'run ' // trim(name) // repeat('!', command_argument_count())
  print '(a, i3, 1x, a)', title, len(title), shout(name(1:2))
  select case (name)
  case ('abc', 'def')
    call report('known', TWICE(n))
  case default
    call report('unknown', 0)
  end select

  values = 0
  open (10, file='numbers.txt', status='replace')
  write (10, '(a)') '3 1.5 2.5 3.5', 'T F', '&settings steps=4, weights(0)=3, name="x y" /'
  write (10, '(i3)') (i*i, i = 1, 4)
  rewind 10
  read (10, *) k, (values(i), i = 1, k)
  read (10, *) flags
  read (10, nml=settings)
  write (*, settings)
  total = 0
  do
    read (10, *, end=20) j
    total = total + j
  end do
20 close (10, status='delete')
  print *, k, values, flags, total

  allocate (u(n, 0:n), back(n, 0:n), stat=status)
  call random_seed(size=k)
  allocate (seed(k))
  seed = 12345
  call random_seed(put=seed)
  call random_number(u(:, 1:))
  u(:, 0) = 1
  do k = 1, steps
    u(2:n-1, 1:n-1) = rate*(u(1:n-2, 1:n-1) + u(3:n, 1:n-1))
    write (name, '(a, i2.2, a)') 'step', k, '.bin'
    open (newunit=unit, file=name, form='unformatted')
    write (unit) k, u
    close (unit)
    write (output_unit, '(i2, 2f9.5)', advance='no') k, u(3, 2), maxval(u(2:, 1:))
  end do
  print *
  inquire (file='step02.bin', exist=is_there)
  open (11, file='step02.bin', form='unformatted', status='old', iostat=status)
  read (11) k, back(:, n:0:-1)
  close (11)
  print '(l2, 2i3, 7f8.4)', is_there, status, k, back(:, 2)
  open (12, file='missing.txt', status='old', err=30)
  print *, 'not reached'
30 call reverse(u(1, 2), n)
  call reverse(u(2, :), n + 1)
  call pass_on(u(2, 3), n)
  write (*, 40) (labels(j), (u(i, j), i = 1, 3), j = 1, 2), scaled(u(2, 2), n)
40 format (2(a, ':', 3f8.4, /), es12.4)
  print '(8f8.4)', u
  write (error_unit, *) 'index', index(title, 'abc'), title(2:3) < 'v'
  if (total > 0) stop 3
  print *, 'not reached'
contains
  function shout(text) result(loud)
    character(*), intent(in) :: text
    character(len(text)) :: loud
    integer :: place
    do place = 1, len(text)
      loud(place:place) = achar(iachar(text(place:place)) - 32)
    end do
  end function

  subroutine pass_on(x, count)
    double precision :: x(1)
    integer :: count
    call reverse(x, count)
  end subroutine

  subroutine report(what, number)
    character(*) :: what
    integer :: number
    if (what == 'known') print *, what(1:1), number
  end subroutine
end program
