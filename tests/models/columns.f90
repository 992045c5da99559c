! Sunlight absorbed down water columns of varying depth, and heat spread between wet neighbours.
module optics
  implicit none
  private
  public :: shine
contains
  pure subroutine shine(levels, sun, murk, temp)
    integer, intent(in) :: levels
    real(8), intent(in) :: sun, murk
    real(8), intent(inout) :: temp(:)
    real(8) :: light, absorbed
    integer :: k
    light = sun
    do k = 1, levels
      absorbed = light * (1 - exp(-murk * (1 + 0.01d0 * temp(k))))
      temp(k) = temp(k) + absorbed
      light = light - absorbed
    end do
    temp(levels) = temp(levels) + light
  end subroutine
end module

subroutine columns(days, nx, ny, nz, murk, bottom, sun, temp, cost)
  use optics
  implicit none
  integer, intent(in) :: days, nx, ny, nz, bottom(nx, ny)
  real(8), intent(in) :: murk, sun(nx, ny)
  real(8), intent(inout) :: temp(nx, ny, nz)
  real(8), intent(out) :: cost
  real(8) :: before(nx, ny, nz)
  integer :: day, i, j, k

  do day = 1, days
    do j = 1, ny
      do i = 1, nx
        if (bottom(i, j) > 0) call shine(bottom(i, j), sun(i, j), murk, temp(i, j, :))
      end do
    end do
    before = temp
    do concurrent (k = 1:nz, j = 2:ny-1, i = 2:nx-1, k <= bottom(i, j))
      temp(i, j, k) = before(i, j, k) + 0.1d0 * ( &
          merge(before(i+1, j, k) - before(i, j, k), 0d0, k <= bottom(i+1, j)) + &
          merge(before(i-1, j, k) - before(i, j, k), 0d0, k <= bottom(i-1, j)) + &
          merge(before(i, j+1, k) - before(i, j, k), 0d0, k <= bottom(i, j+1)) + &
          merge(before(i, j-1, k) - before(i, j, k), 0d0, k <= bottom(i, j-1)))
    end do
  end do

  cost = 0
  do j = 1, ny
    do i = 1, nx
      cost = cost + sum(temp(i, j, 1:bottom(i, j))**2)
    end do
  end do
end subroutine
