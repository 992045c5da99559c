! A thin magnetic film in an applied field: the Landau-Lifshitz-Gilbert equation, with exchange,
! an easy axis along x and a local demagnetising field. The midpoint rule, then back to unit length.
module llg
  implicit none
contains
  pure function cross(a, b)
    real(8), intent(in) :: a(3), b(3)
    real(8) :: cross(3)
    cross = [a(2) * b(3) - a(3) * b(2), a(3) * b(1) - a(1) * b(3), a(1) * b(2) - a(2) * b(1)]
  end function

  subroutine torque(m, anisotropy, applied, exchange, damping, rate)
    real(8), intent(in) :: m(:, :, :), anisotropy(:, :), applied(3), exchange, damping
    real(8), intent(out) :: rate(:, :, :)
    real(8) :: field(3), precession(3)
    integer :: i, j
    do j = 1, size(m, 3)
      do i = 1, size(m, 2)
        ! The part of the field along m gives no torque, so only the neighbours count.
        field = applied
        if (i > 1) field = field + exchange * m(:, i-1, j)
        if (i < size(m, 2)) field = field + exchange * m(:, i+1, j)
        if (j > 1) field = field + exchange * m(:, i, j-1)
        if (j < size(m, 3)) field = field + exchange * m(:, i, j+1)
        field(1) = field(1) + anisotropy(i, j) * m(1, i, j)
        field(3) = field(3) - m(3, i, j)
        precession = cross(m(:, i, j), field)
        rate(:, i, j) = -(precession + damping * cross(m(:, i, j), precession)) / (1 + damping**2)
      end do
    end do
  end subroutine
end module llg

subroutine magnet(nt, nx, ny, dt, exchange, damping, applied, anisotropy, m, cost)
  use llg
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(8), intent(in) :: dt, exchange, damping, applied(3), anisotropy(nx, ny)
  real(8), intent(inout) :: m(3, nx, ny)
  real(8), intent(out) :: cost
  real(8) :: half(3, nx, ny), rate(3, nx, ny), moved(3)
  integer :: i, j, n

  do n = 1, nt
    call torque(m, anisotropy, applied, exchange, damping, rate)
    half = m + 0.5d0 * dt * rate
    call torque(half, anisotropy, applied, exchange, damping, rate)
    do j = 1, ny
      do i = 1, nx
        moved = m(:, i, j) + dt * rate(:, i, j)
        m(:, i, j) = moved / sqrt(sum(moved**2))
      end do
    end do
  end do

  ! How far the film is from having switched to -x.
  cost = sum((1 + m(1, :, :))**2)
end subroutine magnet
