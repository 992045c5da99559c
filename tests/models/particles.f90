! Bodies in an array of a derived type with vector components, pulled by every other body,
! and steered by a small dense network written with MATMUL.
subroutine particles(nt, n, dt, mass, mixing, place, cost)
  implicit none
  integer, intent(in) :: nt, n
  double precision, intent(in) :: dt, mass(n), mixing(n, n)
  double precision, intent(inout) :: place(3, n)
  double precision, intent(out) :: cost
  type body
    double precision :: x(3), v(3) = 0, pull(3)
    double precision :: mass
  end type
  type(body) :: bodies(n)
  double precision :: apart(3)
  integer :: i, j, t

  do i = 1, n
    bodies(i)%x = place(:, i)
  end do
  bodies%mass = mass
  do t = 1, nt
    do i = 1, n
      bodies(i)%pull = 0
      do j = 1, n
        if (j == i) cycle
        apart = bodies(j)%x - bodies(i)%x
        bodies(i)%pull = bodies(i)%pull + bodies(j)%mass*apart/(sum(apart**2) + 0.1d0)**1.5d0
      end do
    end do
    bodies%pull(1) = bodies%pull(1) + tanh(matmul(mixing, bodies%x(2)))
    do i = 1, n
      call kick(bodies(i))
    end do
  end do
  forall (i = 1:n) place(:, i) = bodies(i)%x
  cost = sum(bodies%mass*[(norm2(bodies(i)%v), i = 1, n)])
contains
  subroutine kick(b)
    type(body), intent(inout) :: b
    b%v = b%v + dt*(b%pull + cross(b%v, [0d0, 0.2d0, 1d0]))
    b%x = b%x + dt*b%v
  end subroutine

  pure function cross(a, b)
    double precision, intent(in) :: a(3), b(3)
    double precision :: cross(3)
    cross = [a(2)*b(3) - a(3)*b(2), a(3)*b(1) - a(1)*b(3), a(1)*b(2) - a(2)*b(1)]
  end function
end subroutine
