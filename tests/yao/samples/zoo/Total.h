/* It has no tempo, so it goes on from what the step before left. */
forward(YREAL cell, YREAL sum, YREAL rate) { YS1 += rate * cell + sum * sum; }
