! A warm cloud in a given wind: vapour, cloud water and rain with Kessler's kind of microphysics.
! Upwind transport, periodic in x and y. Level 1 is the ground. The cost is the misfit to a radar's
! map of the rain that has fallen. SI units.
module microphysics
  implicit none
  real(8), parameter :: heating = 2.5d6 / 1004
contains
  ! max(x, 0) with a rounded corner, for the sake of the adjoint.
  pure real(8) function ramp(x)
    real(8), intent(in) :: x
    ramp = 0.5d0 * (x + sqrt(x * x + 1d-12))
  end function

  pure subroutine convert(dt, pressure, exner, theta, qv, qc, qr)
    real(8), intent(in) :: dt, pressure, exner
    real(8), intent(inout) :: theta, qv, qc, qr
    real(8) :: t, qsat, excess, condensed, collected, dried
    t = theta * exner
    qsat = 380 / pressure * exp(17.27d0 * (t - 273) / (t - 36))
    excess = (qv - qsat) / (1 + heating * 4093 * qsat / (t - 36)**2)
    collected = dt * (1d-3 * ramp(qc - 1d-3) + 2.2d0 * qc * ramp(qr)**0.875d0)
    condensed = ramp(qc - collected + excess) - (qc - collected)
    dried = dt * 0.2d0 * ramp(condensed - excess) * qr / ramp(qr)**0.35d0
    theta = theta + heating / exner * (condensed - dried)
    qv = qv - condensed + dried
    qc = qc + condensed - collected
    qr = qr + collected - dried
  end subroutine
end module microphysics

subroutine warm_rain(nt, nx, ny, nz, dt, dx, dz, rho, pressure, u, v, w, q, radar, cost)
  use microphysics
  implicit none
  integer, intent(in) :: nt, nx, ny, nz
  real(8), intent(in) :: dt, dx, dz, rho(nz), pressure(nz), u(nz), v(nz), w(nx, ny, nz)
  real(8), intent(in) :: radar(nx, ny)
  real(8), intent(inout) :: q(nx, ny, nz, 4) ! potential temperature, vapour, cloud, rain
  real(8), intent(out) :: cost
  real(8) :: change(nx, ny, nz), fall(nx, ny, nz + 1), fallen(nx, ny), exner
  integer :: i, j, k, m, n, iu, ju, ku

  fallen = 0
  fall(:, :, nz + 1) = 0
  do n = 1, nt
    do m = 1, 4
      do k = 1, nz
        do j = 1, ny
          do i = 1, nx
            ! The wind blows from the south-west at all heights.
            iu = merge(nx, i - 1, i == 1)
            ju = merge(ny, j - 1, j == 1)
            change(i, j, k) = (u(k) * (q(iu, j, k, m) - q(i, j, k, m)) &
                               + v(k) * (q(i, ju, k, m) - q(i, j, k, m))) / dx
            if (w(i, j, k) > 0) then
              ku = max(k - 1, 1)
            else
              ku = min(k + 1, nz)
            end if
            change(i, j, k) = change(i, j, k) &
                              + abs(w(i, j, k)) * (q(i, j, ku, m) - q(i, j, k, m)) / dz
          end do
        end do
      end do
      q(:, :, :, m) = q(:, :, :, m) + dt * change
    end do

    do k = 1, nz
      exner = (pressure(k) / 1d5)**0.286d0
      do j = 1, ny
        do i = 1, nx
          call convert(dt, pressure(k), exner, q(i, j, k, 1), q(i, j, k, 2), q(i, j, k, 3), &
                       q(i, j, k, 4))
          fall(i, j, k) = rho(k) * q(i, j, k, 4) * 14.2d0 * sqrt(rho(1) / rho(k)) &
                          * (rho(k) * ramp(q(i, j, k, 4)))**0.136d0
        end do
      end do
    end do
    do k = 1, nz
      q(:, :, k, 4) = q(:, :, k, 4) + dt * (fall(:, :, k + 1) - fall(:, :, k)) / (rho(k) * dz)
    end do
    fallen = fallen + dt * fall(:, :, 1)
  end do
  cost = sum((fallen - radar)**2)
end subroutine warm_rain
