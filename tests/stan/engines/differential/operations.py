"""Calculations with operators, indices and assignments."""

from collections.abc import Iterator
from dataclasses import replace

from tests.stan.engines.differential.calculation import Calculation, type_of, unsized, value_of

# By the shape of the result.
_OPERATORS = {
    "": (
        "j1d + k2d", "j1d - k2d", "j1d * k2d", "-7 / c2d", "-n1d / 4", "n1d / -4", "-n1d %/% 4",
        "n1d %/% -4", "-n1d % 4", "n1d % -4", "n1d / 4 * w1", "w1 * n1d / 4", "w1 * (n1d / 4)",
        "n1d / 4.0", "1 / 2 + w1", "w1 / 2", "n1d ^ -1", "2 ^ 3 ^ 2", "-p1 ^ 2", "l1 ^ 2", "l1 ^ 3",
        "l1 ^ p2", "p1 ^ -0.5", "p1 ^ (1 / 2)", "k1d ^ 2 / 3", "w1 - w2 - w3", "w1 / w2 / w3",
        "w1 / w2 * w3", "- -w1", "+w1", "-j1d", "!k1d", "!0", "n1d .* k2d", "n1d ./ 4", "p1 .^ w2",
        "w1 .* w2", "w1 ./ w2", "n1d * 5 %/% 4", "n1d * 5 % 4", "n1d %/% 2 * 3", "1 / (0 * p1)",
        "0 * p1 / 0", "0 * positive_infinity() + w1", "w1 * 0 * positive_infinity()",
        "sum(k1ad) / 4", "size(w1v) / 2", "max(n1ad) / 4", "abs(-n1d) / 4", "choose(n1d, 2) / 4",
        "(p1 > 0 ? 7 : 9) / 2", "(p1 > 0 ? 7 : 9.0) / 2", "(p1 > 0) / 2", "n1ad[2] / 4",
        "to_int(h1d) / 2", "rank(w1vd, 1) / 4 + rank(w1vd, 2) / 4", "int_step(p1d) / 2",
        "prod(n1ad) / 11", "sort_asc(n1ad)[1] / 4", "dims(w1n)[2] / 2",
        "floor(n1d) / 4", "square(n1d) / 5", "fmax(n1d, 1) / 4", "pow(n1d, 1) / 4",
        "step(n1d) / 2", "cumulative_sum(n1ad)[2] / 11",
        "(w1 < w2) + 2 * (w1 <= w2) + 4 * (w1 > w2) + 8 * (w1 >= w2) + 16 * (w1 != w2)",
        "(w1 < w1) + 2 * (w1 <= w1) + 4 * (w1 > w1) + 8 * (w1 >= w1) + 16 * (w1 == w1)",
        "(log(l1) < 0) + 2 * (log(l1) >= 0) + 4 * (log(l1) == log(l1)) + 8 * (log(l1) != 0)",
        "(k1d && n2d) + 2 * (k1d || n2d) + 4 * (0 && k1d) + 8 * (0 || k1d)",
        "(p1 > 0 && l2 > 0) + 2 * (p1 > 0 || l2 > 0) + 4 * !(l2 > 0)", "1 || 0 && 0",
        "3 > 2 > 1", "p1 > 0 ? w2 : w3", "l1 > 0 ? w2 : p1 > 0 ? w3 : w4",
        "k1d > 9 && w1v[k1d + 9] > 0", "k1d < 9 || w1v[k1d + 9] > 0", "k1d > 9 ? w1v[9] : w1v[1]",
        "l1 > 0 ? normal_lpdf(1 | 0, l1) : w2", "l1 > 0 && normal_lpdf(1 | 0, l1) < 0",
        "l1 < 0 || normal_lpdf(1 | 0, l1) < 0", "l1 > 0 ? sqrt(l1) : l1", "w1r * w2v",
        "w1v' * w2m * w3v", "1e3 + .5 + 2. + 1_000 + 1.5E-2", "2147483647 - n1d",
        # A compiler may replace these with one function.
        "log(1 - u1)", "log(1 + p1)", "log(1 - exp(l1))", "log(1 + exp(w1))", "log(inv_logit(w1))",
        "log(1 - inv_logit(w1))", "log(exp(h1) - exp(u2))", "log(exp(w1) + exp(w2))",
        "log(sum(exp(w1v)))", "log(sum(exp(w1n)))", "exp(w1) - 1", "1 / sqrt(p1)", "2 ^ w1",
        "1 / square(w1)", "p1 * log(p2)", "0 * p1 * log(0 * p2)", "w1 * w2 + w3", "1 - erf(w1)",
        "1 - erfc(w1)", "1 - gamma_p(p1, p2)", "1 - gamma_q(p1, p2)", "log(tgamma(p1))",
        "sum(square(w1v - w2v))", "sum(square(w1n - w2n))", "sum(square(w1v - w2))",
        "sum(diagonal(w1m))", "log(abs(determinant(w1m)))", "trace(quad_form(w1m, w2t))",
        "trace(w1m * w2m' * w3m * w2m)", "log(falling_factorial(h1, 2))", "sqrt(2) * w1",
        "log(rising_factorial(h1, 2))", "log(Phi(w1))", "log(softmax(w1v))[2]",
    ),
    "v": (
        "w1v + w2v", "w1v - w2", "w1 - w2v", "-w1v", "w1v * w2", "k1d * w2v", "w1v / w2", "w1v / 2",
        "w1v .* w2v", "w1v ./ w2v", "w1 ./ w2v", "w1v ./ w2", "p1v .^ w2v", "p1 .^ w2v",
        "w1v .^ 2", "w1n * w2v", "w1m \\ w2v", "w1r'", "w1t' * w2v", "p1 > 0 ? w2v : w3v",
        "l1 > 0 ? w2v : w3y", "w1v * w2r * w3v", "w1m * w2m \\ w3v", "[w1, 2, k1d]'",
        "w1v .* w2v + w3v", "w1n * w2v + w3y", "w1v * w2 + w3", "inverse(w1m) * w2v",
        "w1e + w2e", "w1n[:, 1:0] * w2e", "w1o * w2",
    ),
    "r": (
        "w1r + w2r", "w1r - w2", "w1r .* w2r", "w1r ./ w2r", "w1r * w2t", "w1r / w2m", "w1v'",
        "w1r / w2", "p1r .^ w2r", "[1, 2, 3] / 2", "w1r * inverse(w2m)",
    ),
    "m": (
        "w1n + w2n", "w1n - w2", "w1 - w2n", "-w1n", "w1n * w2", "w1n / w2", "w1n .* w2n",
        "w1n ./ w2n", "w1 ./ w2n", "p1n .^ w2n", "w1n .^ 2", "w1n * w2t", "w1t * w2n", "w1y * w2r",
        "w1n / w2m", "w1m \\ w2t", "w1n'", "w1n' + w2t", "(w1n * w2m)'", "w1n * w1n'", "w1n' * w1n",
        "[w1r, w2v']", "[[1, 2, 3], [w1, 5, 6]]", "p1 > 0 ? w2n : w3n", "w1m * w2m + w3m",
        "diag_matrix(w1v) * w2t", "w1n * diag_matrix(w2v)", "w1t' * w2m * w1t",
        "diag_matrix(w1v) * w2m * diag_matrix(w1v)", "matrix_exp(r1m) * w2t",
        "matrix_exp(r1 * r2m) * w3t", "w1o * w2r",
    ),
    "a": ("{w1, 2, k1d}", "-w1a", "-j1ad", "p1a .^ 2", "p1 > 0 ? w2a : w3a", "p1a .^ w2a"),
    "s": ("{w1v, w2v}", "-w1s", "p1 > 0 ? w2s : w3s"),
    "z": ("{w1n, w2n, w3t'}",),
    "b": ("{w1a, w2a}", "{{1, 2, 3}, {w1, 5, 6}}"),
    "c": ("{w1b, w2b}", "{{{1, 2, 3}, {4, 5, 6}}, {{7, 8, w1}, {0, 1, 2}}}"),
}  # fmt: skip
_INDICES = {
    "": (
        "w1v[2]", "w1r[3]", "w1n[2, 3]", "w1n[1][3]", "w1s[2, 1]", "w1s[1][3]", "w1z[3, 1, 2]",
        "w1z[3][1][2]", "w1c[3, 1, 2]", "w1u[3, 1, 2]", "j1bd[1, 3]", "j1cd[3, 1, 2]",
        "(w1n')[3, 1]",
        "w1v[c1ad[2]]", "w1v[2:][1]", "w1v[{3, 1}][2]", "w1m[2:, :2][1, 2]", "w1m[:, 2][3]",
        "w1m[{3, 1}][1, 2]", "w1z[2:3][2, 1, 3]", "w1s[:, 2][1]", "w1v[4]", "w1v[0]", "w1n[3, 1]",
        "w1n[1, 4]", "w1s[3, 1]", "w1s[1, 4]", "w1b[1, 4]", "w1v[p1 > 0 ? 3 : 1]",
        "w1n[1 + (p1 > 0), 2 + (l1 > 0)]", "w1z[2 + (p1 > 0), 1, 2]", "n1ad[1 + (p1 > 0)]",
        "w1v[3 + (p1 > 0)]", "n1bd[1 + (p1 > 0), 1]", "(w1v + w2v)[2]", "{w1, w2}[2]",
        "(w1n + w2n)[1, 2]", "w1v[2:3][3]",
    ),
    "v": (
        "w1v[2:3]", "w1v[2:]", "w1v[:2]", "w1v[:]", "w1v[]", "w1v[3:2]", "w1v[3:1]", "w1v[4:]",
        "w1v[:0]", "w1v[2:4]", "w1v[0:2]", "w1v[{3, 1, 3, 2}]", "w1v[{1, 4}]", "w1v[c1ad]",
        "w1v[k1ed]", "w1v[c1ad[2:]]", "w1v[c1ad[c2ad]]", "w1n[:, 2]", "w1n[, 3]", "w1t[2:3, 1]",
        "w1t[{3, 1}, 2]", "w1s[2]", "w1s[2, 2:3]", "w1s[1, {3, 1}]", "w1z[3, :, 2]", "w1u[3, 1]",
        "w1z[3, {2, 1}, 3]", "w1u[3][1][2:]", "w1s[1 + (p1 > 0)]", "w1n[:, 1 + (p1 > 0)]",
        "w1v[(p1 > 0) + 1:3]", "w1v[2:][{2, 1}]", "w1v[{3, 1, 2}][2:]", "w1m[2:][:, 2]",
    ),
    "r": (
        "w1r[2:]", "w1r[{3, 1}]", "w1n[2]", "w1n[2, :]", "w1n[1, 2:3]", "w1n[2, {3, 1}]", "w1q[2]",
        "w1z[3, 2]", "w1z[3, 1, 2:]", "w1n[1 + (p1 > 0)]", "w1m[2:3][2]", "w1m[:, 2:3][1]",
    ),
    "m": (
        "w1t[2:3]", "w1t[{3, 1, 3}]", "w1n[:, 2:3]", "w1n[:, {3, 1}]", "w1m[2:, :2]", "w1m[:, :]",
        "w1m[{3, 1}, {2, 3}]", "w1m[{3, 1}, 2:]", "w1m[:2, {2, 2, 1}]", "w1m[3:2, :]", "w1z[3]",
        "w1z[2, :, 2:]", "w1z[2, {2, 1}]", "w1m[2:3][{2, 1}]", "w1m[{3, 1}][:, 2:]", "w1n[:, 2:4]",
        "w1z[1 + (p1 > 0)]", "w1m[2:3][:1]", "w1m[c1ad, c2ad]",
    ),
    "a": (
        "w1a[2:]", "w1a[{3, 1}]", "w1b[2]", "w1b[:, 2]", "w1b[2, 2:]", "w1b[{2, 1}, 3]",
        "w1s[:, 2]", "w1q[:, 3]", "w1z[:, 1, 2]", "w1z[{4, 2}, 2, 1]", "w1c[2:3, 1, 3]",
        "w1c[3, :, 2]", "w1c[3, 1]", "w1u[2, :, 3]", "j1bd[:, 2]", "j1bd[2]", "j1cd[:, 1, 3]",
        "j1ad[c1ad]", "w1a[3:2]", "w1b[1 + (p1 > 0)]",
    ),
    "s": (
        "w1s[2:]", "w1s[{2, 1, 2}]", "w1s[:, 2:3]", "w1s[{2, 1}, {3, 1}]", "w1z[:, :, 2]", "w1u[3]",
        "w1u[:, 2]", "w1u[2:3, 1, {3, 1}]",
    ),
    "q": ("w1z[:, 2]", "w1z[2:3, 1, 2:]", "w1q[:, {3, 1}]"),
    "z": ("w1z[2:3]", "w1z[{4, 1}]", "w1z[:, :, 2:]", "w1z[{3, 1}, {2, 1}, {3, 1}]"),
    "b": (
        "w1b[:, 2:]", "w1b[{2, 1}, {3, 1}]", "w1c[3]", "w1c[:, 2]", "w1c[:, :, 2]", "w1u[:, :, 3]",
        "j1cd[2]", "j1cd[2:, 1, :2]", "j1bd[{2, 1}]",
    ),
    "c": ("w1c[2:3]", "w1c[{3, 1}, :, 2:]"),
    "u": ("w1u[2:3]", "w1u[:, {2, 1}, 2:]"),
}  # fmt: skip
# By the declaration of `z`, whose last value is the result.
_ASSIGNMENTS = {
    "real z = w1": (
        "z += w2; z *= w3; z -= 1; z /= w4;", "z = n1d / 4;", "z = n1d; z /= 4;", "z *= z; z += z;",
        "real y = z; z = 3; z += y;", "z = n1d; z = z / 4;", "real y; z = is_nan(y);",
        "if (p1 > 0) z = n1d; z = z / 4;", "{ real y = 2; z += y; } { real y = 3; z *= y; }",
        "real y = 1, x = y + z; z *= x;", "vector[2] y; y[1] = 1; z = is_nan(y[2]);",
        "int y; z = y < -1000;",
    ),
    "int z = -n1d": (
        "z /= 4;", "z *= 3; z += 1; z -= k1d;", "z = z % 4;", "if (p1 > 0) z = 7; z /= 2;",
        "z = p1 > 0; z += 2;", "if (p1 > 0) z = -7; z = z % 4 + z %/% 4;",
    ),
    "vector[3] z = w1v": (
        "z[2] = w2;", "z[2:3] = w2y;", "z[{3, 1}] = w2y;", "z[{1, 1}] = w2y;", "z[:] = w2v;",
        "z[2:3] = z[1:2];", "z[1:2] = z[2:3];", "z[{3, 1, 2}] = z;", "z = z[{3, 1, 2}];",
        "z = reverse(z);", "z = w2m * z;", "z += w2v; z -= w3; z *= w4; z /= w5;",
        "z .*= w2v; z ./= w3v;", "z ./= w2;", "z[2:3] += z[1:2];", "z[{1, 1, 2}] += w2v;",
        "z[{3, 1}] .*= w2y;", "z[2] *= z[1];", "z /= z[1];", "z -= z[1];", "z *= z[1];",
        "z = z - mean(z);", "z = z / sum(z);", "z = [z[2], z[3], z[1]]';", "z[3:2] = w2e;",
        "vector[3] y = z; y[1] = 9; z += y;", "vector[3] y = z; z[1] = 9; z += y;",
        "real y = z[1]; z[1] = z[2]; z[2] = y;", "z[4] = 1;", "z[0] = 1;", "z = w2y;",
        "z[1:2] = w2v;", "z[{1, 2}] = w2v;", "z[2:4] = w2v;", "z += w2y;",
        "z[1 + (p1 > 0)] = w2;", "z[1 + (p1 > 0)] += w2;", "if (p1 > 0) z[2] = w2; else z[1] = w2;",
        "if (l1 > 0) z = w2v;", "for (i in 2:3) z[i] += z[i - 1];", "z[c1ad] = w2v;",
        "for (i in 1:3) z[i] = z[4 - i];", "for (i in 1:3) z[i] /= sum(z);", "z[3 + (p1 > 0)] = 1;",
        "z[2] = 1; z[2:] = z[:2];", "z[2] = 1; z[{3, 1, 2}] = z;", "z[2] = 1; z = z[{3, 1, 2}];",
        "z[2] = 1; z[2:] = to_vector(z[:2]);", "z[2] = 1; vector[3] y = z; z[2:] = y[:2];",
        "z = append_row(z[3], z[:2]);", "z = cumulative_sum(z);", "z[2] = n1d; z[1] = z[2] / 4;",
    ),
    "row_vector[3] z = w1r": ("z *= w2m;", "z[2:] = z[:2];", "z[{3, 1}] = w2y';"),
    "matrix[2, 3] z = w1n": (
        "z[2, 1] = w2;", "z[1][3] = w2;", "z[2] = w2r;", "z[:, 2] = w2y;", "z[1, 2:] = w2y';",
        "z[:, 2:3] = w2m[:2, :2];", "z[{2, 1}] = z;", "z[{2, 1}, {3, 1}] = w2m[:2, :2];",
        "z[{2, 1}, 3] = w2y;", "z[2, {3, 1}] = w2y';", "z[:, {3, 1}] = z[:, :2];", "z *= w2m;",
        "z[1] += z[2];", "z[:, 1] .*= z[:, 3];", "z += w2; z .*= w3n; z /= 2;", "z[2:2] = w2n[:1];",
        "z[1][2:] = w2y';", "z[3, 1] = 1;", "z[1, 4] = 1;", "z = w2t;", "z[1] = w2y';",
        "z[1 + (p1 > 0)] = w2r;", "z[1, 2 + (p1 > 0)] = w2;", "z[:, 2 + (p1 > 0)] = w2y;",
    ),
    "matrix[3, 3] z = w1m": (
        "z = z';", "z = z * z;", "z *= z;", "z[1] = z[:, 1]';", "z[:, 3] = z[1]';", "z += z';",
        "z[2, 1] = 1; z[2:, :] = z[:2, :];", "z[2, 1] = 1; z[:, 2:] = z[:, :2];",
        "z[2:, 2:] = z[:2, :2];", "for (i in 1:3) for (j in 1:3) z[i, j] = z[j, i];",
    ),
    "array[3] real z = w1a": (
        "z[2] = w2;", "z[2:] = z[:2];", "z[{3, 1}] = {w2, w3};", "z = n1ad; z[1] /= 4;",
        "z = n1ad; z[1] = z[2] / 4;", "z = {w2, w3};",
    ),
    "array[3] int z = n1ad": (
        "z[2] /= 4;", "z[2:] = z[:2];", "z[{3, 1, 2}] = z;", "if (p1 > 0) z[2] = 1;",
        "z = {2, 3, 1}; z = z[z];",
    ),
    "array[2, 3] real z = w1b": (
        "z[2, 1] = w2;", "z[1] = w2a;", "z[:, 2] = {w2, w3};", "z[2, 2:] = {w2, w3};",
        "z[{2, 1}] = z;", "z[:, 2:] = z[:, :2];", "z[1][3] += w2;", "z = j1bd;",
    ),
    "array[2, 3] int z = j1bd": ("z[2, 1] = 70;", "z[1] = n1ad;", "z[:, 2] = {70, 90};"),
    "array[2] vector[3] z = w1s": (
        "z[2] = w2v;", "z[1, 3] = w2;", "z[2][1] = w2;", "z[2, 2:] = w2y;", "z[:, 2] = {w2, w3};",
        "z[1] += z[2];", "z[{2, 1}] = z;", "z[1, {3, 1}] = w2y;", "z[:, :2] = {w2y, w3y};",
        "z[1 + (p1 > 0)] = w2v;", "z[1] = w2y;",
    ),
    "array[4] matrix[2, 3] z = w1z": (
        "z[3] = w2n;", "z[3, 1] = w2r;", "z[3, 1, 2] = w2;", "z[3, :, 2] = w2y;", "z[2] *= w2m;",
        "z[2:3] = z[1:2];", "z[2:3, 1] = w2q;", "z[3][2][1] = w2;", "z[2, :, 2:] = w2m[:2, :2];",
    ),
    "array[4, 2] vector[3] z = w1u": ("z[3] = w2s;", "z[3, 1] = w2v;", "z[3, 1, 2] = w2;"),
    "array[4, 2, 3] real z = w1c": ("z[3] = w2b;", "z[3, 1] = w2a;", "z[3, :, 2] = {w2, w3};"),
}  # fmt: skip


def _values(table: dict[str, tuple[str, ...]]) -> Iterator[Calculation]:
    for shape, expressions in table.items():
        yield from (value_of(each, type_of(f"r1{shape}")) for each in expressions)


def operators() -> Iterator[Calculation]:
    return _values(_OPERATORS)


def indices() -> Iterator[Calculation]:
    return _values(_INDICES)


def assignments() -> Iterator[Calculation]:
    for declared, statements in _ASSIGNMENTS.items():
        result = value_of("z", unsized(declared.partition(" z = ")[0]))
        for each in statements:
            yield replace(result, statements=f"{declared}; {each} {result.statements}")
