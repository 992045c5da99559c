double **grid_new(int ny, int nx);
void grid_step(double **u, double **v, int ny, int nx, double rate);
double grid_peak(double **u, int ny, int nx);
