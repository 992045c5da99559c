! A module's function with a derived type, assumed shapes, logicals, bytes and module variables.
module tank
  implicit none
  integer, parameter :: wp = kind(1d0)
  type :: fluid
    real(wp) :: density, drag(2)
  end type
  real(wp) :: gravity, record(3)
contains
  function modules(water, level, open, weight) result(energy)
    type(fluid), intent(in) :: water
    real(wp), intent(inout) :: level(:, :)
    logical, intent(in) :: open
    integer(1), intent(in) :: weight(3)
    real(wp) :: energy
    if (open) level = level - water%drag(1) * level**2 / (1 + water%drag(2))
    energy = gravity * water%density * sum(level**2)
    record = record + weight * energy
  end function
end module
