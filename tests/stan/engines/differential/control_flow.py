"""Calculations with branches, loops, jumps and the user's functions.

`p1 > 0` always holds and `l1 > 0` never does, but the engine cannot know that of a parameter.
"""

import re
from collections.abc import Iterator
from itertools import product

from tests.stan.engines.differential.calculation import Calculation
from tests.stan.engines.differential.variables import LONG

# Each stands for `TEST` in turn. Both hold where `i` is 2, and the second may be on a parameter.
_TESTS = ("i == 2", "w9v[i] == w9v[2]")
_JUMPS = (
    "for (i in 1:3) { total += i; if (TEST) JUMP; total += i * w1; }",
    "for (i in 1:3) { if (TEST) { total += w1; JUMP; } else total += 3 * i; total *= 2; }",
    "for (i in 1:3) { if (!(TEST)) total += i * w1; else JUMP; total *= 2; }",
    "for (i in 1:3) { if (i > 1) { if (TEST) JUMP; total += w1; } total += i; }",
    "for (j in 1:2) { for (i in 1:3) { if (TEST) JUMP; total += i * j * w1; } total *= 2; }",
    "for (i in 1:3) { for (j in 1:2) total += j * w1; if (TEST) JUMP; total *= 2; }",
    "int i = 0; while (i < 3) { i += 1; if (TEST) JUMP; total += i * w1; } total += i;",
    "int i = 0; for (z in w1v) { i += 1; if (TEST) JUMP; total += i * z; }",
    "int i = 0; for (z in w1t[:, 1:1]) { i += 1; if (TEST) JUMP; total += i * z; }",
    "int i = 0; for (z in w1n) { i = i % 3 + 1; if (TEST) JUMP; total = 2 * total + z; }",
    "vector[3] z = w1v; for (i in 1:3) { if (TEST) JUMP; z[i] = i; } total += z[1] + z[2] * z[3];",
    "for (i in 1:3) { if (TEST) JUMP; target += normal_lpdf(w1v[i] | 0, i); }",
    'for (i in 1:3) { profile("a") { if (TEST) JUMP; } total += i * w1; }',
)
_OVER = ("w1v", "w1r", "w1n", "w1t'", "w1a", "j1ad", "w1e", "w1v[2:]", "w1n * w2m", "{w1, 2}")
_LOOPS = (
    *(f"for (z in {each}) total = 1.5 * total + z;" for each in _OVER),
    "for (z in w1s) total = 2 * total + z[1] - z[3];",
    "for (z in w1q) for (y in z) total = 1.5 * total + y;",
    "for (z in w1z) for (y in z) total = 1.1 * total + y;",
    "for (z in w1b) for (y in z) total = 1.5 * total + y;",
    "for (z in j1bd) for (y in z) total = 1.5 * total + y / 2;",
    "for (z in w1u) total = 2 * total + z[2, 1];",
    "for (i in c1ad) total = 2 * total + w1v[i];",
    "vector[3] y = w1v; for (z in y) { y[3] = 9; total = 2 * total + z; }",
    "vector[3] y = w1v; for (z in 2 * y) { y[3] = 9; total = 2 * total + z; }",
    "int n = 3; for (i in 1:n) { n = 2; total += i * w1; }",
    "int n = 2; for (i in 1:n) { if (n < 4) n += 1; total += i * w1; }",
    "int n = 1; for (i in n:3) { n += 5; total += i * w1; }",
    "for (i in -2:1) total = 2 * total + i * w1 + i / 2;",
    "for (i in 3:1) total += w1;",
    "for (i in 3:1) target += w1;",
    "for (i in 1:3) target += w1;",
    "for (i in 1:3) target += i / 2 * w1 + 0.25;",
    "for (i in 1:3) for (j in i + 1:3) total = 2 * total + w1m[i, j];",
    "for (i in 1:2 + (p1 > 0)) total += i * w1;",
    "for (i in 1 + (p1 > 0):3) total += w1v[i];",
    "for (i in 1:3) { real z; if (i == 1) z = w1; total += is_nan(z) * i; }",
    "for (i in 1:3) { vector[i] z = w1v[:i]; total = 2 * total + sum(z); }",
    "for (i in 1:3) { vector[2] z = rep_vector(0, 2); z[1 + i % 2] += w1; total += i * z[1]; }",
    "real z = w1; real y = w2; for (i in 1:3) { real x = z; z = y; y = x + z; } "
    "total += z - 2 * y;",
    "real z = p1; while (z < 20) z *= 2; total += z;",
    "real z = p1; int n = 0; while (z < 20) { z *= 2; n += 1; } total += n / 2 + z;",
    "real z = h1; while (z < 0) z *= 2; total += z;",
    "real z = p1; while (1) { z *= 2; if (z > 20) break; } total += z;",
    "int n = 3; while (n) { total += n * w1; n -= 1; }",
    "int i = 1; while (i <= 3 && p1v[i] > 0) i += 1; total += i;",
    "int n = 0; for (i in 1:3) n += w1v[i] > w1v[2]; total += n + w2v[n + 1];",
    "int best = 1; for (i in 2:3) if (w1v[i] > w1v[best]) best = i; total += best * w2v[best];",
    "array[3] int n = {0, 0, 0}; for (i in 1:3) if (p1v[i] > 0) n[c1ad[i]] += i; "
    "total += n[1] + 3 * n[2] + 7 * n[3];",
    "array[3] int n = n1ad; if (p1 > 0) n[2] = 1; total += n[2] + sum(n);",
    "array[3] int n = n1ad; if (p1 > 0) n = c1ad; target += poisson_lpmf(n | p2);",
    "array[3] int n = {1, 2, 3}; if (p1 > 0) n[2] = 1; total += w2v[n[2]];",
    "array[3] int n = {1, 2, 3}; if (p1 > 0) n[2] = 1; total += sum(w2v[n]);",
    "array[3] int n; for (i in 1:3) n[i] = w1v[i] > w1v[2]; total += n[1] + 3 * n[3];",
    "array[3] int n = n1ad; n[2] = p1 > 0; for (i in 1:3) total += i * n[i];",
    "array[3] int n = sort_indices_asc(w1v); total += w2v[n[1]] + n[3];",
    "int n = 1; if (p1 > 0) n = 3; for (i in 1:n) total += i * w2;",
    "int n = 1; if (p1 > 0) n = 3; target += binomial_lpmf(n | 5, u2);",
    "int n = 1; if (p1 > 0) n = 3; if (n == 3) total += w2; total += w2v[n];",
    "int n = 1; if (p1 > 0) n = 3; total += sum(rep_vector(w2, n)) + sum(w2v[:n]);",
    "vector[3] z = w1vd; if (p1 > 0) z[2] = 1; total += z[2] + sum(z);",
    "real z = 1; if (p1 > 0) z = 3; if (z > 2) total += w2;",
    "total += 1.5; if (total > 1) total += w1;",
    "if (p1 > 0) total += 1.5; if (total > 1) total += w2;",
    "if (p1 > 0) { total += 1.5; total += total > 1 ? w2 : 3; }",
    "for (i in 1:3) { total += 1.5; if (l1v[i] > 0) break; } if (total > 2) total += w2;",
    "real z = 0; for (i in 1:3) if (p1v[i] > 0) z += 1; total += z > 2 ? w2 : 1;",
    "real z = 1; for (i in 1:3) { if (l1v[i] > 0) break; z = 3; } if (z > 2) total += w2;",
    "real z = 0; int k = p1 > 0; if (k) z = 3; if (z > 1) total += w2;",
    "matrix[2, 3] z = w1nd; if (p1 > 0) z[2, 3] = 30; if (z[2, 3] > 20) total += w2;",
    "real z = h1; for (i in 1:3) while (z > i * 0.5) z -= 0.3; total += z;",
    f"for (i in 1:{LONG}) total = 0.9 * total + w1w[i] * w2v[c1wd[i]];",
    f"for (i in 1:{LONG}) {{ if (w1w[i] > 0) continue; total += i * w1w[i]; }}",
    f"for (i in 1:{LONG}) {{ if (i > 30 && w1w[i] > 0) break; total += i * w1w[i]; }}",
    f"for (i in 1:{LONG}) {{ if (b1wd[i]) continue; target += normal_lpdf(w1w[i] | 0, i); }}",
    f"for (i in 1:{LONG}) {{ if (i == 40) break; target += normal_lpdf(w1w[i] | w2, 2); }}",
    f"for (i in 1:{LONG}) target += i / 5 * w1w[i] + n1wd[i] % 4 + n1wd[i] / 4;",
    f"vector[3] z = w1v; for (i in 1:{LONG}) z[c1wd[i]] += 0.1 * (w2w[i] - z[c1wd[i]]); "
    "total += z[1] + z[2] * z[3];",
    f"vector[{LONG}] z = w1w; for (i in 2:{LONG}) z[i] += 0.5 * z[i - 1]; total += dot_self(z);",
    f"vector[{LONG}] z = w1w; for (i in 2:{LONG}) z[i - 1] += z[i]; total += dot_self(z);",
)
_BRANCHES = (
    "if (l1 > 0) total += 1; else if (p2 > 0) total += w3; else total += 3;",
    "if (l1 > 0) total += 1; else if (l2 > 0) total += 2; else total += w3;",
    "if (p1 > 0) if (l2 > 0) total += 1; else total += w3;",
    "if (p1 > 0) ; else total += 1; total += w2;",
    "if (k1d) total += w1; if (!k1d) total += 5;",
    "if (log(l1) > 0) total += 1; else total += 2; if (!(log(l1) < 0)) total += 4;",
    "real z = w1; if (p2 > 0) { z = -p2; if (z > 0) z = 5; } total += z;",
    "real z = p1; if (z > 0) z = -z; else z = 7; total += z;",
    "real z; if (p1 > 0) z = w2; total += z;",
    "real z; if (l1 > 0) z = w2; total += z;",
    "if (l1 > 0) total += normal_lpdf(1 | 0, l1); total += w2;",
    "if (l1 > 0) total += w2v[4]; total += w2v[1];",
    "if (k1d > 9) total += w2v[4]; total += w2v[1];",
    "if (p1 > 0) target += w2; else target += w3; total += target();",
    "if (p1 > 0) { target += w2; target += 2 * target(); }",
    "if (l1 > 0) target += negative_infinity(); total += w2;",
    'print("", w1v[1:0]); total += w2;',
    *(
        each.replace("STOP", stop)
        for stop in ("reject", "fatal_error")
        for each in (
            'if (p1 > 0) STOP("stopped at ", p1); total += 1;',
            'if (l1 > 0) STOP("stopped at ", l1); total += l1;',
            'if (k1d > 9) STOP("stopped"); total += w1;',
            'for (i in 1:3) { if (p1v[i] > 0) break; STOP("stopped"); } total += 1;',
        )
    ),
)
# Bodies of a function of `vector w9v, int i, real x`. It is called with each `i`.
_RETURNS = (
    "if (TEST) RETURN ADD(x)",
    "ADD(1) if (TEST) { ADD(x) RETURN } ADD(3 * x)",
    "if (TEST) ADD(x) else RETURN ADD(i)",
    "if (TEST) RETURN else ADD(x) ADD(i)",
    "if (i > 1) { if (TEST) RETURN ADD(x) } ADD(i)",
    "if (i == 1) ADD(1) else if (TEST) RETURN else ADD(x) ADD(i)",
    "if (TEST) { ADD(x) RETURN } else { ADD(i) RETURN }",
    "if (TEST) RETURN real y = 2 * x; if (i == 3) RETURN ADD(y)",
    "for (j in 1:3) { ADD(j * x) if (j == 2 && TEST) RETURN ADD(1) } ADD(i)",
    "for (j in 1:3) { for (k in 1:2) { if (j == 2 && TEST) RETURN ADD(k * x) } ADD(j) } ADD(i)",
    "for (j in 1:3) { if (j == 1) continue; if (TEST) RETURN if (i == 1) break; ADD(x) } ADD(i)",
    "int j = 0; while (j < 3) { j += 1; if (j == 2 && TEST) RETURN ADD(j * x) } ADD(i)",
    "for (z in w9v) { ADD(z) if (TEST) RETURN } ADD(i)",
    "for (z in w9v * w9v') { ADD(z) if (TEST) RETURN } ADD(i)",
    'if (TEST) RETURN if (i == 2) reject("went on"); ADD(x)',
    '{ profile("a") { if (TEST) RETURN } } ADD(x)',
    "for (j in 1:2) { int k = 0; while (k < 2) { k += 1; if (TEST) RETURN ADD(k) } ADD(j * x) }",
    "int k = 0; while (k < 2) { k += 1; for (j in 1:2) { if (TEST) RETURN ADD(j) } ADD(k * x) }",
    "int k = 0; while (k < 2) { int j = 0; k += 1; "
    "while (j < 2) { j += 1; if (TEST) RETURN ADD(j) } ADD(k * x) }",
)
# The head, the way to add, the way to return, and a call.
_KINDS = (
    ("void own_lp(", "target += {};", "return;", "own_lp(w9v, i, i * w1);"),
    ("real own_lp(", "target += {};", "return 7 * x;", "total += i * own_lp(w9v, i, w1);"),
    ("real own(", "s += {};", "return s;", "total += i * own(w9v, i, w1);"),
    ("real own_lpdf(", "s += {};", "return -s;", "target += i * own_lpdf(w9v | i, w1);"),
)
_FUNCTIONS = {
    "void own_lp(real x) { target += x; return; }": ("own_lp(w1); total += 1;",),
    "void own_lp(real x) { return; target += x; }": ("own_lp(w1); total += 1;",),
    'void own(real x) { if (x > 0) return; reject("negative"); }': (
        "own(p1); total += p1;", "own(l1); total += l1;",
        "for (i in 1:3) { own(p1v[i]); total += i; }",
    ),
    "void own_lp(real x) { if (x < 0) return; target += x; } "
    "void own_outer_lp(real x) { own_lp(x); if (x > 0) return; own_lp(-2 * x); }": (
        "own_outer_lp(p1); own_outer_lp(l2);",
        f"for (i in 1:{LONG}) own_outer_lp(w1w[i]);",
    ),
    "void own_lp(int n, real x); "
    "void own_lp(int n, real x) { if (n == 0) return; target += n * x; own_lp(n - 1, x); }": (
        "own_lp(3, w1);",
    ),
    "real own(int n, real x) { if (n == 0) return 1; return x * own(n - 1, x) + n; }": (
        "total += own(4, w1);", "total += own(c1d, w1) + own(0, w1);",
    ),
    "int own(int n) { return n < 2 ? n : own(n - 1) + own(n - 2); }": (
        "total += own(n1d) / 2 * w1;", "total += w1v[own(4)];", "total += own(3 + (p1 > 0));",
    ),
    "real own(real x) { if (x < 1) return x; return 1 + own(x / 2); }": ("total += own(h1);",),
    "real own_odd(int n, real x) { return n == 0 ? x : 2 * own(n - 1, x); } "
    "real own(int n, real x) { return n == 0 ? -x : 1 + own_odd(n - 1, x); }": (
        "total += own(5, w1);",
    ),
    "real own(vector x) { if (rows(x) == 0) return 0; return x[1] + 2 * own(x[2:]); }": (
        "total += own(w1v);",
    ),
    "real own(int n, real x) { real kept = n * x; if (n > 0) { real inner = own(n - 1, x + 1); "
    "kept += 2 * inner; } return kept; }": ("total += own(3, w1);",),
    # The only `return` is not the last statement.
    'real own(real x) { if (x > 0) return 2 * x; reject("negative"); }': (
        "total += own(p1);", "total += own(l1);",
    ),
    'real own(real x) { if (x > 0) return 2 * x; else reject("negative"); }': (
        "total += own(p1);",
    ),
    'real own(vector x) { for (i in 1:3) if (i > 1) return x[i]; reject("none"); }': (
        "total += own(w1v);",
    ),
    "real own(real x) { real y = x; while (1) { y *= 2; if (y > 20) return y; } }": (
        "total += own(p1);",
    ),
    "vector own(vector x) { vector[3] y = x; while (y[1] < 50) "
    "{ y *= 2; if (y[1] > 20) return y; } return x; }": ("total += own(p1v)[2];",),
    "real own_lp(real x) { target += x; return 1; } real own_lp(vector x) { return 2; }": (
        "total += own_lp(w1);",
    ),
    "real own_lp(int n, real x) { target += x; return n == 0 ? 1 : own_lp(n - 1, x); }": (
        "total += own_lp(2, w1);",
    ),
    # A function is called before it is defined.
    "real own_lp(real x) { if (x > 0) return own_later_lp(x); return 0; } "
    "real own_later_lp(real x) { target += x; return 2; }": ("total += own_lp(p1);",),
    "real own_lp(real x); real own_lp(real x) { target += x; return 2; }": (
        "if (p1 > 0) total += own_lp(w2);",
    ),
    "real own(real x) { return 1 + own_later(x); } "
    'real own_later(real x) { if (x > 0) return 2 * x; reject("negative"); }': (
        "total += own(p1);",
    ),
    "real trace(vector x) { return x[2]; }": ("total += trace(w1v) + 3 * trace(w2m);",),
    "real own(real x) { return x / 2; }": (
        "total += own(n1d);", "total += own(own(w1)) + own(7);", "total += own(p1 > 0);",
    ),
    "real own(int n) { return n; }": ("total += own(n1d) / 4;",),
    "real own(array[] real x) { return x[1] / 4; }": ("total += own(n1ad);",),
    "real own(int x) { return 1; } real own(real x) { return 2; } real own(vector x) { return 3; } "
    "real own(row_vector x) { return 4; } real own(array[] int x) { return 5; } "
    "real own(array[] real x) { return 6; }": (
        "total += own(k1d) + 10 * own(w1) + 100 * own(w1v) + 1000 * own(w1v');",
        "total += own(k1ad) + 10 * own(w1a) + 100 * own(k1d / 2) + 1000 * own(k1d * 1.0);",
        "total += own(p1 > 0) + 10 * own(k1d + 1) + 100 * own(k1d %/% 2) + 1000 * own(floor(k1d));",
    ),
    "real exp(real x, real y) { return x - y; }": ("total += exp(w1, w2) + exp(w1);",),
    "vector own(vector x) { vector[rows(x)] y = x; y[1] = 9; return y; }": (
        "vector[3] z = w1v; total += own(z)[1] + z[1];",
        "vector[3] z = w1v; z = own(z[{3, 1, 2}]); total += z[2] - 2 * z[3];",
    ),
    "vector own(vector x) { vector[3] y; for (i in 1:3) y[i] = x[4 - i]; return y; }": (
        "vector[3] z = w1v; z = own(z); total += z[1] + 3 * z[2] - 2 * z[3];",
        "vector[3] z = w1v; for (i in 1:2) z = i * own(z); total += z[1] - 2 * z[3];",
        "total += dot_product(own(w1v), own(w2v) + own(own(w1v)));",
    ),
    "vector own(vector x, real y) { if (y > 0) return x; return -2 * reverse(x); }": (
        "total += own(w1v, p2)[1] + 3 * own(w1v, l2)[1];",
    ),
    "int own(vector x) { for (i in 1:rows(x)) if (x[i] == max(x)) return i; return 0; }": (
        "total += own(w1v);", "total += w2v[own(w1v)];",
    ),
    "real own_lp(real x) { target += x; return 2 * x; }": (
        "total += l1 > 0 ? own_lp(w2) : own_lp(w3);", "total += k1d > 9 ? own_lp(w2) : 1;",
        "total += l1 > 0 && own_lp(w2) > 0;", "total += p1 > 0 || own_lp(w2) > 0;",
        "total += k1d > 9 && own_lp(w2) > 0;", "real unused = own_lp(w1);",
        "total += 0 * own_lp(w1);", "total += own_lp(w1) + own_lp(w1);",
        "total += square(own_lp(own_lp(w1)));", "total += size(rep_vector(own_lp(w1), 2));",
        "int i = 0; while (own_lp(p1) > 0 && i < 2) i += 1;",
        "if (p1 > 0) total += 1; else if (own_lp(w2) > 0) total += 2;",
        "for (z in [own_lp(w1), 2]) total += z;",
    ),
    "real own_lp(real x) { target += x; return 2 * x; } real own(real x) { return x * x + x; } "
    "real own_unused(real x) { return 1; }": (
        "total += own(own_lp(w1));", "total += own_unused(own_lp(w1));",
        "total += own(1 + own_lp(w1));",
    ),
    "real own_lp(real x) { target += 3; return x; }": (
        "target += w1; total += own_lp(target());",
    ),
    "int own_lp(real x) { target += x; return 2; }": (
        "for (i in 1:own_lp(w1)) total += i;", "for (i in own_lp(w1):3) total += i;",
        "vector[3] z = w1v; z[own_lp(w2)] += 1; total += z[2];",
    ),
    'real own(real x) { if (x < 0) reject("negative"); return x; }': (
        "total += l1 > 0 ? own(l1) : 2;", "total += l1 < 0 || own(l1) > 1;",
        "real unused = own(l1); total += 1;", "total += 0 * own(l1);",
    ),
    "real own(real x) { real y = x; for (i in 1:2) y *= x; return y; }": (
        "real y = w1; for (i in 1:2) y += i * own(0.1 * y); total += y;",
        "real y = p1; while (own(y) < 90) y += 1; total += y;",
    ),
}  # fmt: skip


def jumps() -> Iterator[Calculation]:
    for each, jump, test in product(_JUMPS, ("break", "continue"), _TESTS):
        yield Calculation(each.replace("JUMP", jump).replace("TEST", test))


def loops_and_branches() -> Iterator[Calculation]:
    return map(Calculation, (*_LOOPS, *_BRANCHES))


def returns() -> Iterator[Calculation]:
    for body, (head, addition, leaving, call), test in product(_RETURNS, _KINDS, _TESTS):
        body = re.sub(r"ADD\((.*?)\)", addition.format(r"\1"), body)
        body = body.replace("RETURN", leaving).replace("TEST", test)
        end = "" if head.startswith("void") else "return 0.5 * s + 11;"
        function = f"{head}vector w9v, int i, real x) {{ real s = 0; {body} {end} }}"
        yield Calculation(f"for (i in 1:3) {call}", function)


def own_functions() -> Iterator[Calculation]:
    for functions, calls in _FUNCTIONS.items():
        yield from (Calculation(each, functions) for each in calls)
