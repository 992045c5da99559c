forward(YREAL a, YREAL b, YREAL c, YREAL d) { YS1 = 0.25 * (a + b + c + d); }
