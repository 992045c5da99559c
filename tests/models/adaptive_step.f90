! Ice spreading under its own weight. Each step is as long as stability allows.
subroutine adaptive_step(nx, ny, years, softness, snow, ice, cost)
  implicit none
  integer, parameter :: wp = kind(1.0d0)
  integer, intent(in) :: nx, ny
  real(wp), intent(in) :: years, softness, snow(nx, ny)
  real(wp), intent(inout) :: ice(nx, ny)
  real(wp), intent(out) :: cost
  real(wp), allocatable :: d(:, :), east(:, :), north(:, :)
  real(wp) :: time, dt

  allocate(d(nx, ny), east(nx-1, ny), north(nx, ny-1))
  time = 0
  marching: do
    d = softness * ice**3
    dt = min(0.2_wp / maxval(d), years - time)
    east = (d(2:, :) + d(:nx-1, :)) / 2 * (ice(2:, :) - ice(:nx-1, :))
    north = (d(:, 2:) + d(:, :ny-1)) / 2 * (ice(:, 2:) - ice(:, :ny-1))
    ice(2:nx-1, 2:ny-1) = ice(2:nx-1, 2:ny-1) + dt * (snow(2:nx-1, 2:ny-1) &
        + east(2:, 2:ny-1) - east(:nx-2, 2:ny-1) + north(2:nx-1, 2:) - north(2:nx-1, :ny-2))
    time = time + dt
    if (time >= years * (1 - 1e-12_wp)) exit marching
  end do marching
  cost = sum(ice**2)
  deallocate(d, east, north)
end subroutine
