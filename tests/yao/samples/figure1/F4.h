forward(YREAL a, YREAL b) { YS1 = a * b; }
