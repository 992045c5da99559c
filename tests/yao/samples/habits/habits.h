string mode;

void choose(int argc, char *argv[]) { mode = argv[1]; }
void appli_start(int argc, char *argv[]) {}
void before_it(int n) { if (mode == "trace") cout << "before_it " << n << endl; }
void after_it(int n) { if (mode == "trace") cout << "after_it " << n << endl; }
void forward_before(int) { if (mode == "trace") cout << "forward_before " << Yt << endl; }
void backward_before(int) { if (mode == "trace") cout << "backward_before " << Yt << endl; }
void backward_after(int) { if (mode == "trace") cout << "backward_after " << Yt << endl; }

void forward_after(int)
{
    if (mode == "trace")
        cout << "forward_after " << Yt << endl;
    if (mode == "heat")
        YS1_Warm(N - 1, Yt) += 1;
}

/* Half the squares of the last level. */
void cost_function(int time)
{
    if (mode == "trace")
        cout << "cost_function " << time << endl;
    for (int i = 0; time == 5 && i < N; i++) {
        YTotalCost += 0.5 * YS1_Warm(i, time) * YS1_Warm(i, time);
        YG1_Warm(i, time) += YS1_Warm(i, time);
    }
}

void adjust_target()
{
    for (int i = 0; i < N; i++)
        YS1_Warm(i, 0) = YG1_Warm(i, 0);
}

short select_io(int kind, char *module, int s, int i, int j, int k, int t, YREAL *value)
{
    if (mode != "select")
        return 1;
    if (kind == YIO_LOADSTATE)
        *value *= 2;
    return kind == YIO_LOADSTATE || i % 2 == 0;
}

void evaluate()
{
    Yobs_insert_data("Warm", 0, 4, 0, 0, 1, 9);
    Yobs_insert_data("Warm", 0, 4, 0, 0, 1, 2);
    Yset_modeltime(0);
    Yforward(-1, 0);
    Yrazgrad_all();
    YTotalCost = 0;
    Ybackward(-1, 0);
    printf("J %g, dJ %g\n", YTotalCost, YG1_Warm(4, 0));
}

void overreach() { YS1_Warm(N, 0) = 1; }
void leave() { exit(7); }
