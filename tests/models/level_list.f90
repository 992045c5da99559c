! Multigrid over an array of levels, each of which owns its fields, with a recursive V-cycle.
module levels
  implicit none
  integer, parameter :: depth = 3
  type level
    integer :: n
    real(8), allocatable :: u(:, :), f(:, :), r(:, :)
  end type
contains
  subroutine residual(g)
    type(level), intent(inout) :: g
    associate (n => g%n, u => g%u)
      g%r = g%f - (4*u(1:n, 1:n) - u(0:n-1, 1:n) - u(2:, 1:n) - u(1:n, 0:n-1) - u(1:n, 2:))
    end associate
  end subroutine

  subroutine smooth(g)
    type(level), intent(inout) :: g
    call residual(g)
    g%u(1:g%n, 1:g%n) = g%u(1:g%n, 1:g%n) + 0.2d0*g%r
  end subroutine

  recursive subroutine v_cycle(grids)
    type(level), intent(inout), target :: grids(:)
    type(level), pointer :: fine, coarse
    integer :: i, j
    call smooth(grids(1))
    if (size(grids) == 1) return
    fine => grids(1)
    coarse => grids(2)
    call residual(fine)
    coarse%f = fine%r(1::2, 1::2) + fine%r(2::2, 1::2) + fine%r(1::2, 2::2) + fine%r(2::2, 2::2)
    coarse%u = 0
    call v_cycle(grids(2:))
    do concurrent (j = 1:fine%n, i = 1:fine%n)
      fine%u(i, j) = fine%u(i, j) + 0.5d0*coarse%u((i + 1)/2, (j + 1)/2)
    end do
  end subroutine
end module

subroutine level_list(cycles, n, f, cost)
  use levels
  implicit none
  integer, intent(in) :: cycles, n
  real(8), intent(in) :: f(n, n)
  real(8), intent(out) :: cost
  type(level), allocatable :: grids(:)
  integer :: l, m, count

  count = depth
  allocate (grids(count))
  m = n
  do l = 1, count
    grids(l)%n = m
    allocate (grids(l)%u(0:m+1, 0:m+1), grids(l)%f(m, m), grids(l)%r(m, m), source=0d0)
    m = m/2
  end do
  grids(1)%f = f
  do m = 1, cycles
    call v_cycle(grids)
  end do
  cost = 0
  do l = size(grids), 1, -1
    cost = cost + sum(grids(l)%u**2)
  end do
end subroutine
