! Modules, derived types, allocatables, pointers and the ways to call a procedure.
module kinds
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  enum, bind(c)
    enumerator :: slow = 1, fast, wild = 7
  end enum
end module

module shapes
  use kinds
  implicit none
  private
  public :: point, grid, fine_grid, operator(+), operator(.dot.), norm, clip, outer, factorial
  integer :: i = 99

  type :: point
    real(wp) :: x = 1, y = -1
    integer :: tags(2) = [4, 5]
  end type

  type grid
    integer :: n = 0
    character(8) :: name = 'unnamed'
    type(point) :: origin
    real(wp), allocatable :: h(:, :)
  contains
    procedure :: start, total => grid_total
  end type

  type, extends(grid) :: fine_grid
    real(wp) :: ratio = 2
  contains
    procedure :: total => fine_total
  end type

  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface norm
    module procedure norm_of_point, norm_of_vector
  end interface
contains
  subroutine start(self, n, fill)
    class(grid), intent(inout) :: self
    integer, intent(in) :: n
    real(wp), intent(in), optional :: fill
    self%n = n
    if (allocated(self%h)) deallocate (self%h)
    allocate (self%h(0:n+1, n), source=0.5_wp)
    if (present(fill)) self%h(1:n, :) = fill
  end subroutine

  real(wp) function grid_total(self)
    class(grid), intent(in) :: self
    grid_total = sum(self%h)
  end function

  real(wp) function fine_total(self) result(total)
    class(fine_grid), intent(in) :: self
    total = self%grid%total() / self%ratio**2
  end function

  elemental type(point) function add(a, b)
    type(point), intent(in) :: a, b
    add = point(a%x + b%x, y=a%y + b%y)
  end function

  pure real(wp) function dot(a, b)
    type(point), intent(in) :: a, b
    dot = a%x*b%x + a%y*b%y
  end function

  real(wp) function norm_of_point(p)
    type(point), intent(in) :: p
    norm_of_point = sqrt(p .dot. p)
  end function

  real(wp) function norm_of_vector(v)
    real(wp), intent(in) :: v(:)
    norm_of_vector = sum(abs(v))
  end function

  elemental function clip(x, limit) result(y)
    real(wp), intent(in) :: x
    real(wp), intent(in), optional :: limit
    real(wp) :: y
    y = x
    if (.not. present(limit)) return
    y = min(x, limit)
  end function

  function outer(a, b)
    real(wp), intent(in) :: a(:), b(0:)
    real(wp) :: outer(size(a), size(b))
    integer :: j
    do j = lbound(b, 1), ubound(b, 1)
      outer(:, j + 1) = a*b(j)
    end do
  end function

  recursive integer function factorial(n) result(f)
    integer, intent(in) :: n
    f = 1
    if (n <= 1) return
    f = n*factorial(n - 1)
  end function
end module

program modern
  use kinds, real_kind => wp
  use shapes
  implicit none
  integer, parameter :: wp = real_kind
  type(point) :: p, cloud(3)
  type(grid) :: coarse, copy
  type(fine_grid) :: fine
  real(wp), allocatable :: a(:), b(:), spare(:), table(:, :)
  real(wp), pointer :: old(:), new(:), older(:), swap(:) => null(), window(:)
  real(wp), target :: field(4, 3)
  complex(wp) :: z, roots(3)
  integer :: i, j, step

  cloud%x = [1, 2, 3]
  cloud(2)%tags(2) = 9
  cloud(3) = cloud(1) + cloud(2)
  p = point(3, 4)
  p = point(p%y, p%x, cloud(2)%tags)
  cloud = cloud + p
  print *, p, cloud, norm(p), norm(cloud%x), cloud%tags(2)

  call coarse%start(3)
  call fine%start(fill=2.0_wp, n=4)
  copy = coarse
  copy%name = 'copy'
  copy%h(0, :) = 7
  call coarse%start(2, 1.0_wp)
  print *, coarse%total(), copy%total(), fine%total(), lbound(copy%h), coarse%name, copy%name

  a = [1.0_wp, 2.0_wp]
  a = [a, 5.0_wp, a]
  allocate (b, mold=a)
  do step = 1, 3
    b = cshift(a, 1) + a
    call move_alloc(a, spare)
    call move_alloc(b, a)
    call move_alloc(spare, b)
    call accumulate(a)
  end do
  table = outer(clip(a, 20.0_wp), clip(b(1:2)))
  print *, a, b, allocated(spare), shape(table), table, factorial(6)

  allocate (older(4), old(4), new(4))
  older = 0; old = [1, 2, 3, 4]
  do step = 1, 4
    new = 2*old - older + step
    swap => older
    older => old
    old => new
    new => swap
  end do
  do j = 1, 3
    window => field(:, j)
    window = old + j
  end do
  window(0:) => field(2, :)
  print *, old, older, window(0), associated(window), field

  rows: do j = 1, 3
    do i = 1, 4
      select case (i*j)
      case (slow, wild:8)
        cycle
      case (fast)
        cycle rows
      case (9:)
        exit rows
      case default
        field(i, j) = -1
      end select
    end do
  end do rows
  associate (column => field(:, j), twice => 2*field(1, 1), h => fine%h)
    j = 1
    field(1, 1) = 0
    column = twice + h(0, 1)
  end associate
  block
    real(wp) :: i(2)
    i = field(2:3, 3)
    call double_first(i(1), i(2))
    print *, i
  end block
  do while (next(i) < 6)
    field(1, 2) = field(1, 2) + i
  end do
  print *, i, field

  z = (1.5_wp, -2)
  roots = [(exp(cmplx(0, 2*i, wp)), i = 1, 3)]
  z = z*z + conjg(z)/roots(2) - 2*sqrt(z)
  roots = roots*z**2
  print '(8f12.6)', z, roots, abs(z), aimag(sum(roots)), real(z), dot_product(roots, roots)
contains
  subroutine accumulate(x)
    real(wp), intent(inout) :: x(:)
    real(wp), allocatable, save :: history(:)
    if (.not. allocated(history)) then
      allocate (history(size(x)))
      history = 0
    end if
    history = history + x
    x = x + history/8
  end subroutine

  subroutine double_first(x, y)
    real(wp) :: x
    real(wp), value :: y
    y = y + 1
    x = 2*x + y
  end subroutine

  integer function next(k)
    integer, intent(inout) :: k
    k = k + 1
    next = k
  end function
end program
