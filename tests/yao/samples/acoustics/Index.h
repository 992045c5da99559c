forward(YREAL a, YREAL b) { YS1 = 0.5 * a + 0.25 * sin(b); }
