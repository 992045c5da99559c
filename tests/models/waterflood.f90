! Water drives oil through a slightly compressible reservoir, from a well in one corner to a well in
! the other. Each step relaxes the pressure implicitly, then moves the saturation explicitly with
! upstream mobilities. The cost is the misfit to the oil rate and to a seismic map of saturation.
subroutine waterflood(nt, sweeps, nx, ny, dt, viscosity_ratio, injected, logk, porosity, p, s, &
                      oil_rate, seen, cost)
  implicit none
  integer, intent(in) :: nt, sweeps, nx, ny
  real(8), intent(in) :: dt, viscosity_ratio, injected(nt), logk(nx, ny), porosity(nx, ny)
  real(8), intent(in) :: oil_rate(nt), seen(nx, ny)
  real(8), intent(inout) :: p(0:nx + 1, 0:ny + 1), s(nx, ny)
  real(8), intent(out) :: cost
  real(8), parameter :: compressibility = 0.05d0, well_index = 0.6d0
  real(8), dimension(nx, ny) :: perm, mobility, frac, rhs, diagonal, old
  real(8) :: tx(0:nx, ny), ty(nx, 0:ny), wx(0:nx, ny), wy(nx, 0:ny), flux, produced
  integer :: i, j, n, sweep

  perm = exp(logk)
  tx = 0
  ty = 0
  wx = 0
  wy = 0
  cost = 0
  do n = 1, nt
    ! Corey's curves, with exponents of two.
    mobility = s**2 + (1 - s)**2 / viscosity_ratio
    frac = s**2 / mobility
    mobility = perm * mobility
    tx(1:nx-1, :) = 2 / (1 / mobility(:nx-1, :) + 1 / mobility(2:, :))
    ty(:, 1:ny-1) = 2 / (1 / mobility(:, :ny-1) + 1 / mobility(:, 2:))

    old = p(1:nx, 1:ny)
    diagonal = compressibility * porosity / dt
    rhs = diagonal * old
    diagonal = diagonal + tx(:nx-1, :) + tx(1:, :) + ty(:, :ny-1) + ty(:, 1:)
    rhs(1, 1) = rhs(1, 1) + injected(n)
    diagonal(nx, ny) = diagonal(nx, ny) + well_index * mobility(nx, ny)
    do sweep = 1, sweeps
      p(1:nx, 1:ny) = (rhs + tx(:nx-1, :) * p(0:nx-1, 1:ny) + tx(1:, :) * p(2:nx+1, 1:ny) &
                       + ty(:, :ny-1) * p(1:nx, 0:ny-1) + ty(:, 1:) * p(1:nx, 2:ny+1)) / diagonal
    end do

    do j = 1, ny
      do i = 1, nx - 1
        flux = tx(i, j) * (p(i, j) - p(i+1, j))
        wx(i, j) = max(flux, 0d0) * frac(i, j) + min(flux, 0d0) * frac(i+1, j)
      end do
    end do
    do j = 1, ny - 1
      do i = 1, nx
        flux = ty(i, j) * (p(i, j) - p(i, j+1))
        wy(i, j) = max(flux, 0d0) * frac(i, j) + min(flux, 0d0) * frac(i, j+1)
      end do
    end do
    produced = well_index * mobility(nx, ny) * p(nx, ny)
    s = s * (1 - compressibility * (p(1:nx, 1:ny) - old)) &
        + dt / porosity * (wx(:nx-1, :) - wx(1:, :) + wy(:, :ny-1) - wy(:, 1:))
    s(1, 1) = s(1, 1) + dt / porosity(1, 1) * injected(n)
    s(nx, ny) = s(nx, ny) - dt / porosity(nx, ny) * produced * frac(nx, ny)
    cost = cost + (produced * (1 - frac(nx, ny)) - oil_rate(n))**2
  end do
  cost = cost + sum((s - seen)**2)
end subroutine waterflood
