!//! saved | \n  double work\[n\] | for i = 0 .. n - 1 | no fail | time loop
subroutine saved(nt, n, a)
  integer :: nt, n, t
  real(8) :: a(n)
  do t = 1, nt
    call shift(a)
  end do
contains
  subroutine shift(field)
    real(8) :: field(:)
    real(8), allocatable, save :: work(:)
    if (.not. allocated(work)) allocate(work(size(field)))
    work = cshift(field, 1)
    field = 0.5d0 * (field + work)
  end subroutine
end subroutine
