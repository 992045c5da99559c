! Advection whose scheme is a string in a module, tested at every point, with a
! MODULO for the periodic neighbours and messages from inside the time loop.
module choices
  implicit none
  character(len=16) :: limiter = 'minmod'
  logical :: is_verbose = .true.
contains
  real(8) function slope(left, right)
    real(8), intent(in) :: left, right
    select case (trim(limiter))
    case ('minmod')
      slope = (sign(0.5d0, left) + sign(0.5d0, right))*min(abs(left), abs(right))
    case ('centred')
      slope = (left + right)/2
    case default
      slope = 0
    end select
  end function
end module

subroutine schemes(nt, nx, ny, courant, q, cost)
  use choices
  implicit none
  integer :: nt, nx, ny, i, j, t
  real(8) :: courant, q(0:nx-1, ny), cost, face(0:nx-1, ny)

  do t = 1, nt
    do j = 1, ny
      do i = 0, nx - 1
        face(i, j) = q(i, j) + (1 - courant)/2 &
                     * slope(q(i, j) - q(modulo(i - 1, nx), j), q(modulo(i + 1, nx), j) - q(i, j))
      end do
    end do
    q = q - courant*(face - cshift(face, -1))
    if (is_verbose .and. mod(t, 3) == 0) print '(a, i3, f9.4)', 'step', t, maxval(q)
  end do
  cost = sum(q**3)
end subroutine
