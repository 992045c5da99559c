! The complex Ginzburg-Landau equation on a torus, in whole-array expressions.
module landau
  use iso_fortran_env, only: dp => real64
  implicit none
  type :: medium
    real(dp) :: dispersion = 0.5_dp, twist
  end type
contains
  function laplacian(a) result(l)
    real(dp), intent(in) :: a(:, :)
    real(dp) :: l(size(a, 1), size(a, 2))
    l = cshift(a, 1, 1) + cshift(a, -1, 1) + cshift(a, 1, dim=2) + cshift(a, shift=-1, dim=2) - 4*a
  end function

  elemental real(dp) function growth(own, other, twist)
    real(dp), intent(in) :: own, other, twist
    growth = own - (own**2 + other**2) * (own - twist * other)
  end function
end module

subroutine ginzburg(nt, nx, ny, dt, twist, re, im, cost)
  use landau
  implicit none
  integer, intent(in) :: nt, nx, ny
  real(dp), intent(in) :: dt, twist
  real(dp), dimension(nx, ny), intent(inout) :: re, im
  real(dp), intent(out) :: cost
  real(dp), dimension(nx, ny) :: lre, lim, kept
  type(medium) :: m
  integer :: n

  m%twist = twist
  do n = 1, nt
    lre = laplacian(re)
    lim = laplacian(im)
    kept = re
    associate (b => m%dispersion)
      re = re + dt * (lre - b * lim + growth(re, im, m%twist))
      im = im + dt * (lim + b * lre + growth(im, kept, -m%twist))
    end associate
  end do
  cost = sum(re * re, mask=im > -2) / size(re) + dot_product(re(:, 1), im(:, ny))
end subroutine
