forward(YREAL a) { YS1 = 0.9 * a; }
