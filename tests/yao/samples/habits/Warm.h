forward(YREAL before, YREAL right) { YS1 = 0.5f * before + 0.25f * right; }
