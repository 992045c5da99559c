! Rotating shallow water in the style of a community code: a state type with allocatable fields,
! assumed-shape operators with halos, and a Runge-Kutta step that takes its right side as an argument.
module ocean_kinds
  implicit none
  integer, parameter :: wp = kind(1.0d0)
end module

module ocean_state
  use ocean_kinds
  implicit none
  type :: state
    real(wp), allocatable :: h(:, :), u(:, :), v(:, :)
  contains
    procedure :: create
  end type
  type :: physics
    real(wp) :: gravity = 9.81_wp, coriolis = 0.1_wp, drag = 0
  end type
contains
  subroutine create(self, nx, ny)
    class(state), intent(out) :: self
    integer, intent(in) :: nx, ny
    allocate (self%h(0:nx+1, 0:ny+1), source=0.0_wp)
    allocate (self%u, self%v, source=self%h)
  end subroutine

  subroutine wrap(f)
    real(wp), intent(inout) :: f(0:, 0:)
    integer :: nx, ny
    nx = size(f, 1) - 2
    ny = size(f, 2) - 2
    f(0, 1:ny) = f(nx, 1:ny)
    f(nx+1, 1:ny) = f(1, 1:ny)
    f(:, 0) = f(:, ny)
    f(:, ny+1) = f(:, 1)
  end subroutine

  pure function d_dx(f) result(slope)
    real(wp), intent(in) :: f(:, :)
    real(wp) :: slope(size(f, 1) - 2, size(f, 2) - 2)
    slope = 0.5_wp*(f(3:, 2:size(f, 2)-1) - f(:size(f, 1)-2, 2:size(f, 2)-1))
  end function

  pure function d_dy(f) result(slope)
    real(wp), intent(in) :: f(:, :)
    real(wp) :: slope(size(f, 1) - 2, size(f, 2) - 2)
    slope = 0.5_wp*(f(2:size(f, 1)-1, 3:) - f(2:size(f, 1)-1, :size(f, 2)-2))
  end function

  subroutine tendency(s, p, rate)
    type(state), intent(inout) :: s, rate
    type(physics), intent(in) :: p
    integer :: nx, ny
    call wrap(s%h); call wrap(s%u); call wrap(s%v)
    nx = ubound(s%h, 1) - 1
    ny = ubound(s%h, 2) - 1
    associate (u => s%u(1:nx, 1:ny), v => s%v(1:nx, 1:ny), g => p%gravity)
      rate%h(1:nx, 1:ny) = -d_dx(s%h*s%u) - d_dy(s%h*s%v)
      rate%u(1:nx, 1:ny) = p%coriolis*v - g*d_dx(s%h) - p%drag*u
      rate%v(1:nx, 1:ny) = -p%coriolis*u - g*d_dy(s%h) - p%drag*v
    end associate
  end subroutine

  subroutine advance(s, from, dt, rate)
    type(state), intent(inout) :: s
    type(state), intent(in) :: from, rate
    real(wp), intent(in) :: dt
    s%h = from%h + dt*rate%h
    s%u = from%u + dt*rate%u
    s%v = from%v + dt*rate%v
  end subroutine

  subroutine midpoint(s, p, dt, right_side, half, rate)
    type(state), intent(inout) :: s, half, rate
    type(physics), intent(in) :: p
    real(wp), intent(in) :: dt
    procedure(tendency) :: right_side
    call right_side(s, p, rate)
    call advance(half, s, dt/2, rate)
    call right_side(half, p, rate)
    s%h = s%h + dt*rate%h
    s%u = s%u + dt*rate%u
    s%v = s%v + dt*rate%v
  end subroutine
end module

subroutine ocean_modules(nt, nx, ny, dt, drag, h, cost)
  use ocean_state
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(wp), intent(in) :: dt, drag
  real(wp), intent(inout) :: h(nx, ny)
  real(wp), intent(out) :: cost
  type(state) :: now, half, rate
  integer :: step

  call now%create(nx, ny)
  call half%create(nx, ny)
  call rate%create(nx, ny)
  now%h(1:nx, 1:ny) = h
  do step = 1, nt
    call midpoint(now, physics(drag=drag), dt, tendency, half, rate)
  end do
  h = now%h(1:nx, 1:ny)
  cost = sum(now%u(1:nx, 1:ny)**2 + now%v(1:nx, 1:ny)**2) + sum((h - 1)**2)
end subroutine
