/* Heads in a network of pipes, whose junctions clog with age along a curve. */
double pipes(int nt, int nnode, int npipe, int nage, const int from[npipe], const int to[npipe],
             const double curve[nage], double head[nnode], double age[nnode], double wear[nage])
{
    double inflow[nnode], cost = 0;
    for (int t = 0; t < nt; t++) {
        for (int n = 0; n < nnode; n++)
            inflow[n] = 0;
        for (int p = 0; p < npipe; p++) {
            double flow = head[from[p]] - head[to[p]];
            inflow[from[p]] -= flow;
            inflow[to[p]] += flow;
        }
        for (int n = 0; n < nnode; n++) {
            int k = (int)(age[n] * nage);
            head[n] += 0.05 * curve[k] * inflow[n];
            wear[k] += inflow[n] * inflow[n];
            age[n] = 0.9 * age[n] + 0.05;
        }
    }
    for (int k = 0; k < nage; k++)
        cost += k * wear[k];
    return cost;
}
