! The Orszag-Tang vortex: isothermal, resistive magnetohydrodynamics in a periodic square.
! Evolving the vector potential keeps the field free of divergence. Fourth-order differences, and
! Williamson's low-storage Runge-Kutta. The cost is the energy lost to Ohmic heating.
subroutine orszag_tang(nt, nx, ny, dt, h, nu, eta, state, cost)
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(8), intent(in) :: dt, h, nu, eta
  real(8), intent(inout) :: state(nx, ny, 4)
  real(8), intent(out) :: cost
  integer, parameter :: lnrho = 1, ux = 2, uy = 3, az = 4
  real(8), parameter :: keep(3) = [0d0, -5d0 / 9, -153d0 / 128]
  real(8), parameter :: weight(3) = [1d0 / 3, 15d0 / 16, 8d0 / 15]
  real(8), allocatable :: f(:, :, :), df(:, :, :)
  real(8) :: ddx(4), ddy(4), del2(4), rate(4), current, rho
  integer :: i, j, m, n, stage

  allocate(f(-1:nx + 2, -1:ny + 2, 4), df(nx, ny, 4))
  f(1:nx, 1:ny, :) = state
  df = 0
  cost = 0
  do n = 1, nt
    do stage = 1, 3
      f(-1:0, 1:ny, :) = f(nx - 1:nx, 1:ny, :)
      f(nx + 1:nx + 2, 1:ny, :) = f(1:2, 1:ny, :)
      f(1:nx, -1:0, :) = f(1:nx, ny - 1:ny, :)
      f(1:nx, ny + 1:ny + 2, :) = f(1:nx, 1:2, :)
      do j = 1, ny
        do i = 1, nx
          do m = 1, 4
            ddx(m) = (8 * (f(i+1, j, m) - f(i-1, j, m)) - f(i+2, j, m) + f(i-2, j, m)) / (12 * h)
            ddy(m) = (8 * (f(i, j+1, m) - f(i, j-1, m)) - f(i, j+2, m) + f(i, j-2, m)) / (12 * h)
            del2(m) = (16 * (f(i+1, j, m) + f(i-1, j, m) + f(i, j+1, m) + f(i, j-1, m)) &
                       - f(i+2, j, m) - f(i-2, j, m) - f(i, j+2, m) - f(i, j-2, m) &
                       - 60 * f(i, j, m)) / (12 * h * h)
          end do
          current = -del2(az)
          rho = exp(f(i, j, lnrho))
          rate = -f(i, j, ux) * ddx - f(i, j, uy) * ddy
          rate(lnrho) = rate(lnrho) - ddx(ux) - ddy(uy)
          rate(ux) = rate(ux) - ddx(lnrho) + current * ddx(az) / rho + nu * del2(ux)
          rate(uy) = rate(uy) - ddy(lnrho) + current * ddy(az) / rho + nu * del2(uy)
          rate(az) = rate(az) - eta * current
          df(i, j, :) = keep(stage) * df(i, j, :) + dt * rate
          if (stage == 1) cost = cost + dt * h * h * eta * current**2
        end do
      end do
      f(1:nx, 1:ny, :) = f(1:nx, 1:ny, :) + weight(stage) * df
    end do
  end do
  state = f(1:nx, 1:ny, :)
  deallocate(f, df)
end subroutine orszag_tang
