import pytest

from bfcheck.stan.engines import get_engine
from bfcheck.stan.language.expressions import UNKNOWN

OPENING = """
functions {
  array[] int later(real a) { return helper(a); }
  array[] int helper(real a) { return {1}; }
  real twice(real a) { return 2 * a; }
  vector twice(vector a) { return 2 * a; }
}
data {
  int n; real x; complex z; array[2] int k; simplex[2] v; row_vector[2] r; cov_matrix[2] M;
  array[2, 2] vector[2] a; array[2] tuple(int, array[2] real) t;
}
"""
TYPES = {
    "int": ["1_000", "n / 2", "x < 1", "k[1]", "t[1].1", "size(M)", "sum(k)", "abs(n)", "-n"],
    "real": ["1e3", "n ^ 2", "n ? 1 : x", "r * v", "M[1, 2]", "a[1][1, 1]", "sqrt(n)", "mean(v)"],
    "complex": ["2i", "z"],
    "vector": ["M * v", "M[:, 1]", "r'", "v[k]", "a[1, 2]", "exp(v) / x", "M \\ v", "v .* v"],
    "row_vector": ["M[1]", "r * M", "[1, x]", "M[1, 1:2]", "r / M"],
    "matrix": ["v * r", "[r, r]", "M[k]", "M[k, k]", "rep_matrix(x, 2, 2)"],
    "array[] int": ["k[1:n]", "{1, n}", "later(x)", "to_array_1d(k)"],
    "array[] real": ["{1, x}", "t[1].2", "a[:, 1, 1]", "log(k)"],
    "array[,] vector": ["a", "a[k]", "{a[1]}"],
    "tuple(int, real)": ["(n, x)"],
}


def written(kind):
    base = f"tuple({', '.join(map(written, kind.slots))})" if kind.slots else kind.base
    return f"array[{',' * (kind.array_rank - 1)}] {base}" if kind.array_rank else base


def type_in(project, text, loop=""):
    program = project.program(f"{OPENING} model {{ {loop} print({text}); }}")
    *_, printing = (
        each for each in program.syntax.nodes() if getattr(each, "label", "") == "print"
    )
    return printing.operands[0].type


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind, texts in TYPES.items() for text in texts]
)
def test_the_type_is_the_one_that_stan_gives(project, kind, text):
    assert written(type_in(project, text)) == kind
    # Stan refuses to assign a tuple, and names the type of the value in its message.
    program = project.program(f"{OPENING} model {{ tuple(vector[1], vector[1]) no = {text}; }}")
    with pytest.raises(Exception, match="assignment") as refusal:
        get_engine("embedded").check(program)
    assert refusal.value.why.rstrip(".").endswith(f"type {kind}")


@pytest.mark.parametrize(
    ("over", "kind"),
    [("1:n", "int"), ("k", "int"), ("M", "real"), ("r", "real"), ("a[1]", "vector")],
)
def test_a_loop_variable_has_the_type_of_an_element(project, over, kind):
    assert written(type_in(project, "each", f"for (each in {over})")) == kind


@pytest.mark.parametrize(
    "text", ["twice(v)", "qr_Q(M)", "qr_Q(M)[1] * 2", "v[rank_of(x)]", "exp(z)"]
)
def test_what_is_not_settled_is_unknown(project, text):
    assert type_in(project, text) == UNKNOWN
