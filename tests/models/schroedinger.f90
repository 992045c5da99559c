! A nonlinear Schroedinger equation in COMPLEX arithmetic, with elemental procedures, shifts,
! buffers that change places by MOVE_ALLOC, and scratch that is allocated on the first call.
module nonlinear
  implicit none
  integer, parameter :: dp = selected_real_kind(12)
  complex(dp), parameter :: i_unit = (0, 1)
  character(*), parameter :: boundary = 'periodic'
contains
  elemental complex(dp) function turned(psi, angle)
    complex(dp), intent(in) :: psi
    real(dp), intent(in) :: angle
    turned = psi*exp(i_unit*angle*(real(psi)**2 + aimag(psi)**2))
  end function

  subroutine disperse(psi, next, dt)
    complex(dp), intent(in) :: psi(:, :)
    complex(dp), intent(out) :: next(:, :)
    real(dp), intent(in) :: dt
    complex(dp), allocatable, save :: around(:, :)
    if (.not. allocated(around)) allocate (around(size(psi, 1), size(psi, 2)))
    select case (boundary)
    case ('periodic')
      around = cshift(psi, 1, 1) + cshift(psi, -1, 1)
    case default
      error stop 'unknown boundary'
    end select
    around = around + eoshift(psi, 1, dim=2) + eoshift(psi, -1, dim=2)
    next = psi + i_unit*dt*(around - 4*psi)
  end subroutine
end module

subroutine schroedinger(nt, nx, ny, dt, focus, re, im, cost)
  use nonlinear
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(dp), intent(in) :: dt, focus
  real(dp), dimension(nx, ny), intent(inout) :: re, im
  real(dp), intent(out) :: cost
  complex(dp), allocatable, dimension(:, :) :: psi, next, spare
  integer :: t

  psi = cmplx(re, im, dp)
  allocate (next, mold=psi)
  do t = 1, nt
    call disperse(psi, next, dt)
    call move_alloc(psi, spare)
    call move_alloc(next, psi)
    call move_alloc(spare, next)
    psi = turned(psi, focus*dt)
  end do
  re = psi%re
  im = psi%im
  cost = sum(abs(psi)**4) + sum(sum(re, dim=1)**2)
end subroutine
