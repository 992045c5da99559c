! Things that are easy to get wrong: host association, saved state, aliasing and scopes.
module table
  real(8), dimension(-1:1), parameter :: stencil = (/ 1d0, -2d0, 1d0 /)
  integer :: calls = 0, shared
  real(8), allocatable, target :: store(:, :, :)
  character(len=6) :: scheme = 'upwind'
!HPF$ DISTRIBUTE store(*, BLOCK, *)
contains
  subroutine setup(n)
    allocate (store(n, n, 0:1))
    store = 1
  end subroutine

  function ramp(n) result(r)
    real(8), allocatable :: r(:)
    calls = calls + 1
    allocate (r(0:n-1))
    r = [(dble(k), k = 1, n)]
  end function

  subroutine smooth(u, passes, weight)
    real(8) :: u(0:, :)
    integer, optional :: passes
    real(8), optional :: weight(:)
    logical :: is_weighted
    is_weighted = present(weight)
    last = 1
    if (present(passes)) last = passes
    do k = 1, last
      do j = 1, size(u, 2)
        u(1:ubound(u, 1)-1, j) = [(dot_product(stencil, u(i-1:i+1, j)), i = 1, ubound(u, 1) - 1)]
      end do
    end do
    if (is_weighted) u(0, :) = weight
  end subroutine

  subroutine forward(u, passes)
    real(8) :: u(:, :)
    integer, optional :: passes
    call smooth(u, passes)
  end subroutine

  recursive subroutine descend(level, n, u)
    real(8) :: u(n), coarse(n/2)
    if (level > 1) then
      coarse = u(1:n:2) + u(2:n:2)
      call descend(level - 1, n/2, coarse)
      u(1:n:2) = u(1:n:2) + coarse
    else
      u = -u
    end if
  end subroutine
end module

use table
real(8) :: u(0:5, 3), line(8), work(36)
real(8), allocatable :: grown(:), scratch(:, :)
integer :: place(4) = [2, 1, 4, 3], &   ! a comment between the lines
           ! and one on its own
         & if(2), do
integer(8) :: big
integer(2) :: small = 300
logical(1) :: flag = .true.
if(1) = 1; do = 2; if (do > if(1)) if(2) = do
call setup(4)
u = reshape(ramp(18)**2, [6, 3])
call smooth(u, weight=ramp(3))
call forward(u(::2, :), 2)
call forward(u(5:0:-1, 2:))
print '(6f9.1)', u
line = ramp(8)
call descend(3, 8, line)
print '(8f7.1)', line

i = 2
call move(line(i), i)
place(place) = [1, 2, 3, 4]
place(1:place(1)) = 4
print *, line(2:3), i, place, calls, if, inner(), total
allocate (grown(0))
n = 4
do k = 1, 3
  allocate (scratch(k, k + 1))
  scratch = k
  work = 0
  call square(work, n)
  call square(store(1, 1, mod(k, 2)), n)
  n = n/2 + 1
  print *, sum(scratch), shape(scratch), sum(work(1:9))
  deallocate (scratch)
end do
call vector(store, size(store))
call vector(store(1, 1, 1), 16)
call vector(store(1, 2, 0), 4)
call vector(store(2:3, :, 1), 8)
print '(8f8.1)', store
do k = 1, 3
  grown = [grown, line(k)]
  line(1:k) = line(1:k) + grown
end do
print *, grown
big = 2_8**40 + do
n = 3
do k = 1, n
  n = n + 1
end do
if (scheme == 'upwind' .and. inner() > 0) print *, big/3, small*2_2, flag, k, n, "don't &
   &stop"
check: if (k > 0) then
  if (n > 0) exit check
  print *, 'not reached'
end if check
if (total > 0) call exit(5)
contains
  subroutine move(x, j)
    real(8) :: x
    j = j + 1
    x = 1000*j
  end subroutine

  function inner()
    total = 4.5
    private = 2
    inner = int(total*private)
  end function
end

subroutine square(a, n)
  real(8) :: a(n, n)
  do j = 1, n
    a(:, j) = a(:, j) + j
  end do
end

subroutine vector(x, n)
  real(8) :: x(n)
  do k = 1, n
    x(k) = x(k) + 10*k
  end do
end
