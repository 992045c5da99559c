! A field in double precision, damped by coefficients that are left in default reals.
subroutine sponge(nx, ny, nt, h, cost)
  integer :: nx, ny, nt, i, j, t
  real(8) :: h(nx, ny), cost
  real :: damping(nx, ny)
  do j = 1, ny
    do i = 1, nx
      damping(i, j) = 1.1 - 0.3 * exp(-0.07 * i - 0.11 * j)
    end do
  end do
  do t = 1, nt
    h(2:, :) = damping(2:, :) * sin(h(:nx - 1, :) + h(2:, :))
  end do
  cost = sum(h**2)
end subroutine
