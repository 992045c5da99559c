! Sections, masks, FORALL and the array intrinsics, with every overlap that needs a temporary.
program arrays
  implicit none
  integer, parameter :: dp = selected_real_kind(15, 307), n = 6, m = 4
  integer, parameter :: order(n) = [3, 1, 6, 2, 5, 4]
  integer, parameter :: moves(2, 3) = reshape([1, 0, -1, 1, 0, 2], [2, 3])
  real(dp), parameter :: pi = 4*atan(1.0_dp)
  real(dp) :: a(n, m), b(0:n-1, -1:m-2), v(n), w(m), square(m, m), long(40)
  integer :: i, j, k, counts(m), step
  logical :: wet(n, m)
  character(*), parameter :: row = '(6f11.4)'

  a = reshape([(sin(0.7_dp*i)*i, i = 1, n*m)], shape(a))
  b = a**2 - pi
  v = [(real(i, dp), i = 1, n)]
  v(2:) = v(:n-1) + v(2:)
  v = v(n:1:-1)
  v = v / v(2)
  v(order) = v + 1
  print row, v, v(order(2:5:3))
  a(:, 1) = a(:, m)
  a(2:n:2, :) = a(1:n-1:2, m:1:-1) - b(1:5:2, :)
  square = matmul(transpose(a), b)
  square = transpose(square) + matmul(square, square) / 1000
  w = matmul(v, a) + matmul(square, a(1, :))
  print row, a, square, w

  wet = a > 0
  where (a > 1)
    a = -a
    b = 1
  elsewhere (a > -1)
    where (b < 0) b = a*10
  elsewhere
    b = cshift(b, 1, dim=2) + sum(a)
  end where
  where (v > cshift(v, -1)) v = sqrt(v)
  print row, a, b, v
  print *, wet(:, 2), count(wet), count(wet, 1), any(wet, dim=2), all(wet .or. a < 9)

  forall (i = 2:n-1, j = 1:m, wet(i, j)) a(i, j) = a(i-1, j) + a(i+1, j)
  forall (j = 1:m)
    w(j) = sum(square(:j, j))
    forall (i = 1:j) square(i, j) = square(j, i) + w(m + 1 - j)
  end forall
  do concurrent (j = 1:m, i = 1:n:2, i /= j)
    b(i-1, j-2) = i + 10*j
  end do
  print row, a, square, b

  print row, sum(a, 1), sum(a, dim=2, mask=wet), product(v), maxval(a, 2), minval(a, wet)
  print *, maxloc(a), minloc(b), maxloc(a, dim=1), minloc(v, 1, v > 1.5), findloc(order, 6)
  print *, maxloc(order, order > 9), maxloc(mod(order, 3), back=.true.), maxval(order(3:2))
  print row, eoshift(a, 2, 9.0_dp), eoshift(a, -1, dim=2), cshift(a, [1, 2, -1, 0])
  print row, spread(v, 2, 2) * spread(w(1:2), 1, n), merge(a, 0.0_dp, wet), dot_product(v, a(:, 2))
  print row, pack(a, wet), unpack(v, wet(:, 1), -1.0_dp), norm2(v)
  print row, reshape(a, [3, 2, 2], order=[2, 3, 1])
  print *, lbound(b), ubound(b), size(b), size(b(1:0, :)), lbound(b(:, 0)), shape(moves)
  counts = [(moves(2, k), k = 1, 3), size(v)]
  long = [(real(k, dp), -1.0_dp, k = 1, 17), v]
  print *, counts, sum(long), (sum(moves(:, k)), k = 1, 3)

  step = count(wet(:, 1)) - 5
  do k = n, 1, step
    v(k) = k
  end do
  v(1:n:-step) = 0
  print *, k, v
  print *, modulo(-7, 3), modulo(7, -3), mod(-7, 3), modulo(-7.5, 2.0), floor(-v(2)), ceiling(v(2))
  print *, a(2, 2)**3, a(2, 2)**5, a(2, 2)**(-2), a(2, 2)**7, a(2, 2)**step, abs(a(2, 2))**0.3_dp
  print *, 3**(-step), (-1)**k, 2**(k + 9), step**(step + 4), 10_8**(15 + step), 2.0**3, 1.1_dp**9
  print *, ishft(step, -2), ishft(5, 3), iand(step, 12), btest(step, 3), ibset(0, 4), not(step)
  print *, huge(1), tiny(1.0), epsilon(pi), kind(pi), digits(pi), precision(1.0), int(pi, 2)
end program
