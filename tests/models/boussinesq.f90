! Convection between a warm floor and a cold lid, periodic in x, on a staggered grid of unit cells.
! Artificial compressibility stands in for the pressure solver.
subroutine boussinesq(nt, nx, nz, dt, nu, kappa, buoyancy, u, w, temp, cost)
  implicit none
  integer, intent(in) :: nt, nx, nz
  real(8), intent(in) :: dt, nu, kappa, buoyancy
  real(8), dimension(0:nx+1, 0:nz+1), intent(inout) :: u, w, temp
  real(8), intent(out) :: cost
  real(8), parameter :: sound2 = 4
  real(8), allocatable :: p(:, :), du(:, :), dw(:, :), dtemp(:, :)
  real(8) :: ubar, wbar
  integer :: i, k, n

  allocate (p(0:nx+1, 0:nz+1), du(nx, nz), dw(nx, nz), dtemp(nx, nz))
  p = 0
  cost = 0
  do n = 1, nt
    u(:, 0) = -u(:, 1)
    u(:, nz+1) = -u(:, nz)
    w(:, 0) = 0
    w(:, nz) = 0
    temp(:, 0) = 1 - temp(:, 1)
    temp(:, nz+1) = -1 - temp(:, nz)
    call wrap(u)
    call wrap(w)
    call wrap(temp)

    do k = 1, nz
      do i = 1, nx
        p(i, k) = p(i, k) - dt * sound2 * (u(i, k) - u(i-1, k) + w(i, k) - w(i, k-1))
      end do
    end do
    call wrap(p)

    do k = 1, nz
      do i = 1, nx
        wbar = 0.25d0 * (w(i, k) + w(i+1, k) + w(i, k-1) + w(i+1, k-1))
        ubar = 0.25d0 * (u(i, k) + u(i-1, k) + u(i, k+1) + u(i-1, k+1))
        du(i, k) = transport(u, u(i, k), wbar, nu) - (p(i+1, k) - p(i, k))
        dw(i, k) = transport(w, ubar, w(i, k), nu) - (p(i, k+1) - p(i, k)) &
                   + 0.5d0 * buoyancy * (temp(i, k) + temp(i, k+1))
        dtemp(i, k) = transport(temp, 0.5d0 * (u(i-1, k) + u(i, k)), &
                                0.5d0 * (w(i, k-1) + w(i, k)), kappa)
      end do
    end do
    u(1:nx, 1:nz) = u(1:nx, 1:nz) + dt * du
    w(1:nx, 1:nz-1) = w(1:nx, 1:nz-1) + dt * dw(:, 1:nz-1)
    temp(1:nx, 1:nz) = temp(1:nx, 1:nz) + dt * dtemp

    ! The heat that the flow carries upwards.
    cost = cost + 0.5d0 * dt * sum(w(1:nx, 1:nz-1) * (temp(1:nx, 1:nz-1) + temp(1:nx, 2:nz)))
  end do
  deallocate (p, du, dw, dtemp)

contains

  subroutine wrap(f)
    real(8), intent(inout) :: f(0:nx+1, 0:nz+1)
    f(0, :) = f(nx, :)
    f(nx+1, :) = f(1, :)
  end subroutine

  real(8) function transport(f, speed_x, speed_z, diffusivity)
    real(8), intent(in) :: f(0:nx+1, 0:nz+1), speed_x, speed_z, diffusivity
    transport = diffusivity * (f(i-1, k) + f(i+1, k) + f(i, k-1) + f(i, k+1) - 4 * f(i, k)) &
                - 0.5d0 * (speed_x * (f(i+1, k) - f(i-1, k)) + speed_z * (f(i, k+1) - f(i, k-1)))
  end function

end subroutine boussinesq
