! Rain soaks into a field: Richards' equation for the pressure head, with van Genuchten's soil.
! The soil stays unsaturated. Level 1 is the surface, and the bottom drains freely.
module soil
  implicit none
  real(8), parameter :: theta_r = 0.078d0, theta_s = 0.43d0, alpha = 3.6d0
  real(8), parameter :: vg_n = 1.56d0, vg_m = 1 - 1 / vg_n
contains
  elemental real(8) function saturation(head)
    real(8), intent(in) :: head
    saturation = (1 + (-alpha * head)**vg_n)**(-vg_m)
  end function
end module soil

subroutine richards(nt, nx, ny, nz, dt, dx, dz, rain, ksat, head, probed, cost)
  use soil
  implicit none
  integer, intent(in) :: nt, nx, ny, nz
  real(8), intent(in) :: dt, dx, dz, rain(nt), ksat(nx, ny, nz), probed(nx, ny)
  real(8), intent(inout) :: head(nx, ny, nz)
  real(8), intent(out) :: cost
  real(8), dimension(nx, ny, nz) :: cond, capacity
  real(8) :: qx(0:nx, ny, nz), qy(nx, 0:ny, nz), qz(nx, ny, 0:nz), se, drained
  integer :: i, j, k, n

  qx = 0
  qy = 0
  do n = 1, nt
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          se = saturation(head(i, j, k))
          drained = 1 - se**(1 / vg_m)
          cond(i, j, k) = ksat(i, j, k) * sqrt(se) * (1 - drained**vg_m)**2
          capacity(i, j, k) = -(theta_s - theta_r) * (vg_n - 1) * se * drained / head(i, j, k)
        end do
      end do
    end do

    qx(1:nx-1, :, :) = 0.5d0 * (cond(:nx-1, :, :) + cond(2:, :, :)) &
                       * (head(:nx-1, :, :) - head(2:, :, :)) / dx
    qy(:, 1:ny-1, :) = 0.5d0 * (cond(:, :ny-1, :) + cond(:, 2:, :)) &
                       * (head(:, :ny-1, :) - head(:, 2:, :)) / dx
    qz(:, :, 1:nz-1) = 0.5d0 * (cond(:, :, :nz-1) + cond(:, :, 2:)) &
                       * ((head(:, :, :nz-1) - head(:, :, 2:)) / dz + 1)
    qz(:, :, 0) = rain(n)
    qz(:, :, nz) = cond(:, :, nz)

    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          head(i, j, k) = head(i, j, k) - dt / capacity(i, j, k) &
                          * ((qx(i, j, k) - qx(i-1, j, k) + qy(i, j, k) - qy(i, j-1, k)) / dx &
                             + (qz(i, j, k) - qz(i, j, k-1)) / dz)
        end do
      end do
    end do
  end do

  ! The probes give the mean water content of a column.
  cost = 0
  do j = 1, ny
    do i = 1, nx
      se = sum(saturation(head(i, j, :))) / nz
      cost = cost + (theta_r + (theta_s - theta_r) * se - probed(i, j))**2
    end do
  end do
end subroutine richards
