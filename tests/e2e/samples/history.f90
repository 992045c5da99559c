! Keeps every time level, and interpolates its forcing by the model's clock and by a table.
subroutine history(nx, ny, nt, nrec, month, rain, clim, u, cost)
  implicit none
  integer, intent(in) :: nx, ny, nt, nrec, month(nt)
  real(8), intent(in) :: rain(nx, ny, nrec), clim(nx, ny, 12)
  real(8), intent(inout) :: u(nx, ny, 0:nt)
  real(8), intent(out) :: cost
  real(8) :: time, w
  integer :: n, rec

  time = 0
  do n = 1, nt
    rec = int(time) + 1
    w = time - (rec - 1)
    u(2:nx-1, :, n) = u(2:nx-1, :, n-1) + 0.2d0 * u(1:nx-2, :, n-1) * (u(3:, :, n-1) - u(2:nx-1, :, n-1)) &
        + 0.01d0 * ((1 - w) * rain(2:nx-1, :, rec) + w * rain(2:nx-1, :, rec+1) + clim(2:nx-1, :, month(n)))
    time = time + 0.3d0
  end do
  cost = sum(u(:, :, nt)**2)
end subroutine
