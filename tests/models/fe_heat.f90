! Nonlinear heat flow on linear triangles. Each step assembles the stiffness matrix into its
! sparse rows and the load into the nodes, and takes a lumped-mass step. Indices count from 1.
subroutine fe_heat(nt, nnode, ncell, nnz, nfixed, dt, cell, slot, first, column, fixed, xy, &
                   kappa, held, u, cost)
  implicit none
  integer, intent(in) :: nt, nnode, ncell, nnz, nfixed
  integer, intent(in) :: cell(3, ncell), slot(3, 3, ncell), first(nnode + 1), column(nnz)
  integer, intent(in) :: fixed(nfixed)
  double precision, intent(in) :: dt, xy(2, nnode), kappa(ncell), held(nfixed)
  double precision, intent(inout) :: u(nnode)
  double precision, intent(out) :: cost
  double precision :: stiffness(nnz), mass(nnode), load(nnode), warmest(nnode)
  double precision :: gx(3), gy(3), area, mean
  integer :: t, c, i, j, k, n(3)

  do t = 1, nt
    stiffness = 0
    mass = 0
    load = 0
    warmest = u
    do c = 1, ncell
      n = cell(:, c)
      do i = 1, 3
        gx(i) = xy(2, n(mod(i, 3) + 1)) - xy(2, n(mod(i + 1, 3) + 1))
        gy(i) = xy(1, n(mod(i + 1, 3) + 1)) - xy(1, n(mod(i, 3) + 1))
      end do
      area = abs(gx(1)*gy(2) - gx(2)*gy(1))/2
      mean = sum(u(n))/3
      do i = 1, 3
        mass(n(i)) = mass(n(i)) + area/3
        if (mean > warmest(n(i))) warmest(n(i)) = mean
        load(n(i)) = load(n(i)) + area/3*sin(mean)
        do j = 1, 3
          stiffness(slot(j, i, c)) = stiffness(slot(j, i, c)) + &
              kappa(c)*(1 + mean**2)*(gx(i)*gx(j) + gy(i)*gy(j))/(4*area)
        end do
      end do
    end do
    do i = 1, nnode
      do k = first(i), first(i + 1) - 1
        load(i) = load(i) - stiffness(k)*u(column(k))
      end do
    end do
    u = u + dt*(load/mass + warmest - u)
    do k = 1, nfixed
      u(fixed(k)) = held(k)
    end do
  end do
  cost = sum(mass*u**2)
end subroutine
