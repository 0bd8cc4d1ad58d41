// Stroop: control acts only when the automatic response does not.
functions {
  vector accuracy(vector A, vector C, real congruent, vector guess) {
    return A * congruent + (1 - A) .* (C + (1 - C) .* guess);
  }
}
#include weapons_hierarchy.stan
