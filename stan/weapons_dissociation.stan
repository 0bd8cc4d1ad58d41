// Process dissociation: the automatic response acts only when control fails.
functions {
  vector accuracy(vector A, vector C, real congruent, vector guess) {
    return C + (1 - C) .* (A * congruent + (1 - A) .* guess);
  }
}
#include weapons_hierarchy.stan
