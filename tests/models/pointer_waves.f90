! Leapfrog waves on three time levels that rotate by pointer, with a fourth-order table of weights,
! a sponge set by WHERE, and a pinned layout.
subroutine pointer_waves(nt, nx, ny, speed, mound, cost)
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(8), intent(in) :: speed(nx, ny)
  real(8), intent(inout) :: mound(nx, ny)
  real(8), intent(out) :: cost
!HPF$ DISTRIBUTE mound(*, BLOCK)
  real(8), parameter :: weights(-2:2) = [-1, 16, -30, 16, -1] / 12.0d0
  real(8), pointer, dimension(:, :) :: past, now, next, spare
  real(8), allocatable :: sponge(:, :)
  integer :: i, j, t

  allocate (past(-1:nx+2, -1:ny+2), now(-1:nx+2, -1:ny+2), next(-1:nx+2, -1:ny+2))
  now = 0
  next = 0
  now(1:nx, 1:ny) = mound
  past = now
  sponge = spread([(real(min(i, nx + 1 - i), 8), i = 1, nx)], 2, ny)
  where (sponge < 4)
    sponge = 0.9d0 + sponge/40
  elsewhere
    sponge = 1
  end where

  do t = 1, nt
    forall (i = 1:nx, j = 1:ny)
      next(i, j) = sponge(i, j)*(2*now(i, j) - past(i, j) + speed(i, j)**2 &
                   * (dot_product(weights, now(i-2:i+2, j)) + sum(weights*now(i, j-2:j+2))))
    end forall
    spare => past
    past => now
    now => next
    next => spare
  end do
  mound = now(1:nx, 1:ny)
  cost = sum(mound**2) + maxval(abs(mound))
  deallocate (past, now, next)
end subroutine
