! Two layers of ghost cells round several fields: wrapped, mirrored, and moved outwards.
subroutine ghosts(nt, nx, ny, rate, u, v, w, cost)
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(8), intent(in) :: rate
  real(8), dimension(-1:nx + 2, -1:ny + 2), intent(inout) :: u, v, w
  real(8), intent(out) :: cost
  integer :: n

  do n = 1, nt
    call fill(u, 1d0)
    call fill(v, -1d0)
    call fill(w, rate)
    w(0, 1:ny) = w(0, 1:ny) + u(nx + 1, 1:ny)
    u(0, 1:ny) = u(0, 1:ny) * v(-1, 1:ny)
    call spread(u, v)
    call spread(v, w)
    call spread(w, u)
  end do
  cost = sum(u**2 + v * w)

contains

  subroutine fill(a, parity)
    real(8), intent(inout) :: a(-1:nx + 2, -1:ny + 2)
    real(8), intent(in) :: parity
    a(-1:0, 1:ny) = a(nx - 1:nx, 1:ny)
    a(nx + 1:nx + 2, 1:ny) = a(1:2, 1:ny)
    a(:, -1:0) = parity * a(:, 2:1:-1)
    a(:, ny + 1:ny + 2) = a(:, ny:ny + 1)
  end subroutine fill

  subroutine spread(a, b)
    real(8), intent(inout) :: a(-1:nx + 2, -1:ny + 2)
    real(8), intent(in) :: b(-1:nx + 2, -1:ny + 2)
    a(1:nx, 1:ny) = a(1:nx, 1:ny) + rate * sin(b(-1:nx - 2, 1:ny) + b(3:nx + 2, 1:ny) &
                                               - b(1:nx, -1:ny - 2) * b(1:nx, 3:ny + 2))
  end subroutine spread
end subroutine ghosts
