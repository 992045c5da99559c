/* A main header in C++, with the habits that modules and hooks bring along. */
#include <algorithm>
#include <sstream>
#include <vector>

#include "physics.h"

using namespace std;

double gain, pace = 1.0, saved_pace;
vector<double> profile;
string label = "zoo";

struct Banner {
    Banner() { cout << label << " starts" << endl; }
    ~Banner() { cerr << label << " ends" << endl; }
} banner;

void set_gain(int argc, char *argv[])
{
    istringstream(argv[1]) >> gain;
}

void appli_start(int argc, char *argv[])
{
    for (int j = 0; j < YA2_Lake; j++)
        profile.push_back(1.0 / (1 + j));
}

/* The first step of Days goes at half the pace. */
void forward_before(int)
{
    if (YidTraj == Yid_Days && Yt == YNBUPTIME_Days) {
        saved_pace = pace;
        pace /= 2;
    }
}

void forward_after(int)
{
    if (YidTraj == Yid_Days && Yt == YNBUPTIME_Days)
        pace = saved_pace;
}

void print_gradients(int argc, char *argv[])
{
    ofstream out(argv[1]);
    out << setprecision(17) << YG1_Rate(0) << "\n" << YG2_Rate(0) << "\n";
    for (int i = 0; i < NX; i++)
        out << Ygrad_Raw(0, i) << "\n" << YG1_Inlet(i, 4) << "\n";
    for (int i = 0; i < NX; i++)
        for (int j = 0; j < NY; j++)
            out << YG1_Heat(i, j, 0) << "\n" << YG1_Heat(i, j, 1) << "\n" << YG1_Salt(i, j, 1) << "\n"
                << YG_Wind(1, i, j, 0) << "\n" << YG1_Heat(i, j, 5) << "\n" << YG1_Sum(i, j, 5) << "\n";
}
