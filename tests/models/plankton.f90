! Nutrient, phytoplankton and zooplankton in a periodic patch of sea, carried by a sheared current
! and mixed. The phytoplankton shade the water under them. Level 1 is the surface.
subroutine plankton(nt, nx, ny, nz, dt, dx, dz, growth, grazing, sun, u, v, kv, bio, colour, cost)
  implicit none
  integer, parameter :: nut = 1, phy = 2, zoo = 3
  integer, intent(in) :: nt, nx, ny, nz
  real(8), intent(in) :: dt, dx, dz, growth, grazing, sun(nt), u(nz), v(nz), kv(nz), colour(nx, ny)
  real(8), intent(inout) :: bio(nx, ny, nz, 3)
  real(8), intent(out) :: cost
  real(8), parameter :: half_saturation = 0.5d0, ivlev = 1.1d0, assimilated = 0.7d0
  real(8), parameter :: phy_death = 0.08d0, zoo_death = 0.15d0, water = 0.04d0, shading = 0.03d0
  real(8), parameter :: kh = 4d6
  real(8) :: light(nx, ny), old(nx, ny, nz), n, p, z, uptake, eaten, c
  integer :: i, j, k, m, step, west, east, south, north, above, below

  do step = 1, nt
    light = sun(step)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          n = bio(i, j, k, nut)
          p = bio(i, j, k, phy)
          z = bio(i, j, k, zoo)
          uptake = growth * p * n / (half_saturation + n) * light(i, j) / sqrt(1 + light(i, j)**2)
          eaten = grazing * z * (1 - exp(-ivlev * p))
          bio(i, j, k, nut) = n + dt * ((1 - assimilated) * eaten + phy_death * p &
                                        + zoo_death * z**2 - uptake)
          bio(i, j, k, phy) = p + dt * (uptake - eaten - phy_death * p)
          bio(i, j, k, zoo) = z + dt * (assimilated * eaten - zoo_death * z**2)
          light(i, j) = light(i, j) * exp(-dz * (water + shading * p))
        end do
      end do
    end do

    do m = 1, 3
      old = bio(:, :, :, m)
      do k = 1, nz
        above = max(k - 1, 1)
        below = min(k + 1, nz)
        do j = 1, ny
          south = modulo(j - 2, ny) + 1
          north = modulo(j, ny) + 1
          do i = 1, nx
            west = modulo(i - 2, nx) + 1
            east = modulo(i, nx) + 1
            c = old(i, j, k)
            bio(i, j, k, m) = c + dt * ( &
              - (u(k) * (old(east, j, k) - old(west, j, k)) &
                 + v(k) * (old(i, north, k) - old(i, south, k))) / (2 * dx) &
              + kh * (old(west, j, k) + old(east, j, k) + old(i, south, k) + old(i, north, k) &
                      - 4 * c) / dx**2 &
              + (kv(above) * (old(i, j, above) - c) + kv(k) * (old(i, j, below) - c)) / dz**2)
          end do
        end do
      end do
    end do
  end do

  ! A satellite sees only the surface, and its errors are relative.
  cost = 0.5d0 * sum(log(bio(:, :, 1, phy) / colour)**2)
end subroutine plankton
