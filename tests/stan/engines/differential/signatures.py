"""A call of each of Stan's functions in each of its signatures.

Arguments are written as the kinds and shapes of `variables.py`, without the numbers. Of arrays with
two or more dimensions, only a sample is called.
"""

import re
from collections.abc import Iterator
from itertools import product
from operator import add

from tests.stan.engines.differential.calculation import Calculation, type_of, value_of

_CONTAINERS = ("v", "r", "n", "a", "s", "q", "z")
_DEEP = ("b", "c", "u")
# For each argument, a kind of real and a kind of integer at which the function is finite, if any.
_UNARY = {
    "wj": "Phi Phi_approx abs asinh atan cbrt ceil cos cosh erf exp exp2 expm1 floor inv_cloglog "
    "inv_logit log1m_inv_logit log1p_exp log_inv_logit minus round sin sinh square tan tanh trunc "
    "erfc",
    "wk": "digamma inv inv_square lgamma tgamma trigamma",
    "rb": "acos asin atanh log1m",
    "pk": "inv_sqrt lambert_w0 log log10 log1p log2 sqrt",
    "hk": "acosh",
    "ub": "inv_Phi inv_erfc logit std_normal_qf",
    "lb": "log1m_exp std_normal_log_qf",
    "gb": "lambert_wm1",
}
_BINARY = {
    "wj wn": "atan2 fdim fmax fmin fmod hypot log_sum_exp",
    "pk pn": "beta lbeta log_rising_factorial log_modified_bessel_first_kind lmultiply",
    "pk wj": "pow",
    "hn uc": "lchoose log_diff_exp log_falling_factorial log_inv_logit_diff",
}
_OF_TWO_REALS = {"p p": "gamma_p gamma_q", "w w": "owens_t"}
_OF_INTEGER_AND_REAL = {
    "k h": "bessel_first_kind bessel_second_kind lmgamma modified_bessel_first_kind "
    "modified_bessel_second_kind",
    "b u": "binary_log_loss",
}
_OF_REAL_AND_INTEGER = {"h c": "falling_factorial rising_factorial", "w j": "ldexp"}


def _call(name: str, result: str, *arguments: str) -> Calculation:
    """Numbers the arguments that are a kind and a shape, and takes any others as they are."""
    named = [
        f"{each[0]}{at}{each[1:]}" if re.fullmatch("[a-z]{1,3}", each) else each
        for at, each in enumerate(arguments, 1)
    ]
    return value_of(f"{name}({', '.join(named)})", result)


def _type(shape: str) -> str:
    return type_of(f"r1{shape}")


def _named(table: dict[str, str]) -> Iterator[tuple[str, list[str], str]]:
    """Yields each function with its kinds, and one deep shape, which the functions take in turn."""
    pairs = [(name, kinds.split()) for kinds, names in table.items() for name in names.split()]
    for at, (name, kinds) in enumerate(pairs):
        yield name, kinds, _DEEP[at % len(_DEEP)]


def unary() -> Iterator[Calculation]:
    for name, ((real, integer),), deep in _named(_UNARY):
        for shape in ("", *_CONTAINERS, deep):
            yield _call(name, _type(shape), real + shape)
        # CmdStan crashes on the `logit` of an array of integers.
        for shape in ("",) if name == "logit" else ("", "a"):
            yield _call(name, _type(shape), integer + shape)


def binary() -> Iterator[Calculation]:
    for name, (first, second), deep in _named(_BINARY):
        yield from (_call(name, "real", one, other) for one in first for other in second)
        for shape in (*_CONTAINERS, deep):
            yield _call(name, _type(shape), first[0] + shape, second[0] + shape)
            yield from (_call(name, _type(shape), first[0] + shape, each) for each in second)
            yield from (_call(name, _type(shape), each, second[0] + shape) for each in first)
        yield _call(name, "array[] real", first[1] + "a", second[1] + "a")
        yield from (_call(name, "array[] real", first[1] + "a", each) for each in second)
        yield from (_call(name, "array[] real", each, second[1] + "a") for each in first)


def mixed() -> Iterator[Calculation]:
    for name, (first, second), deep in _named(_OF_TWO_REALS):
        yield _call(name, "real", first, second)
        for shape in (*_CONTAINERS, deep):
            for one, other in ((shape, shape), (shape, ""), ("", shape)):
                yield _call(name, _type(shape), first + one, second + other)
    for table, order in ((_OF_INTEGER_AND_REAL, 1), (_OF_REAL_AND_INTEGER, -1)):
        for name, kinds, deep in _named(table):
            integer, real = kinds[::order]
            shapes = [("", each) for each in ("", *_CONTAINERS, deep)]
            shapes += [("a", each) for each in ("", "v", "r", "a")] + [("b", "n"), ("b", "s")]
            for whole, shape in shapes:
                arguments = [integer + whole, real + shape][::order]
                yield _call(name, _type(shape or whole), *arguments)


def _each(template: str, shapes: str) -> str:
    """Repeats a signature with each of the shapes in place of `_`."""
    return "; ".join(template.replace("_", shape) for shape in shapes)


def _pairs(template: str, first: str, second: str) -> str:
    return "; ".join(_each(template.replace("_", one, 1), second) for one in first)


_ARRAYS = "asqzbcu"
_BROADCAST = _each("w_ w > _; w w_ > _; w_ w_ > _", "vrn")
_GP = "wa p p > m; wa wa p p > m; ws p p > m; ws p pa > m; ws wu[1] p p > m; ws wu[:,1] p pa > m"
# After `>` is the shape of the result, if it is no scalar.
_ALGEBRA = {
    "add subtract elt_multiply elt_divide": f"j k; w w; {_BROADCAST}",
    "divide": f"j c; -7 2; w w; {_each('w_ w > _; w w_ > _', 'vrn')}",
    "multiply": f"j k; w w; {_each('w_ w > _; w w_ > _', 'vrn')}; wy wr > m; wr wv; wr wt > r; "
    "wn wv > v; wn wm > m",
    "plus": f"j; w; {_each('w_ > _', 'vrn')}",
    "fma": "w w w; "
    + _each("w w w_ > _; w w_ w > _; w w_ w_ > _; w_ w w > _; w_ w w_ > _", "vrn")
    + "; "
    + _each("w_ w_ w > _; w_ w_ w_ > _", "vrn"),
    "transpose": "wv > r; wr > v; wn > m",
    "add_diag": "wm w > m; wm wv > m; wm wr > m; wn w > m; wt wy > m",
    "diag_matrix": "wv > m",
    "diagonal": "wm > v; wn > v; wt > v",
    "diag_pre_multiply": "wv wt > m; wr wt > m",
    "diag_post_multiply": "wn wv > m; wn wr > m",
    "quad_form_diag": "wm wv > m; wm wr > m",
    "quad_form": "wm wv; wm wt > m",
    "quad_form_sym": "Cov wv; Cov wt > m",
    "trace": "wm; wn",
    "trace_dot": "wn wt",
    "trace_quad_form": "wm wv; wm wt",
    "trace_gen_quad_form": "w1m[:2,:2] wm wt",
    "determinant log_determinant": "wm; -w1m; Cov; [[0,0,w1],[0,w2,1],[w3,1,0]]; [[w1]]",
    "log_determinant_spd": "Cov; -Cov",
    "crossprod tcrossprod multiply_lower_tri_self_transpose generalized_inverse svd_U svd_V": (
        "wn > m; wt > m; wm > m"
    ),
    "qr_Q qr_R qr_thin_Q qr_thin_R": "wt > m; wm > m; wn > m",
    "inverse matrix_exp symmetrize_from_lower_tri": "rm > m; w1m[:2,:2] > m",
    "inverse_spd cholesky_decompose eigenvectors_sym": "Cov > m",
    "chol2inv": "Lcov > m",
    "eigenvalues_sym": "Cov > v",
    "singular_values": "wn > v; wt > v",
    "matrix_power": "rm 0 > m; rm 1 > m; rm 2 > m; rm n > m; rm -1 > m",
    "matrix_exp_multiply": "rm wt > m",
    "scale_matrix_exp_multiply": "p rm wt > m; r rm wt > m",
    "mdivide_left mdivide_left_tri_low": "wm wv > v; wm wt > m",
    "mdivide_right mdivide_right_tri_low": "wr wm > r; wn wm > m",
    "mdivide_left_spd": "Cov wv > v; Cov wt > m",
    "mdivide_right_spd": "wr Cov > r; wn Cov > m",
    "dot_product": f"{_pairs('w_ w_', 'vr', 'vr')}; wa wa; ja ka; we we",
    "distance": f"{_pairs('w_ w_', 'vr', 'vr')}; we we",
    "squared_distance": f"{_pairs('w_ w_', 'vr', 'vr')}; w w; we we",
    "dot_self": "wv; wr; we",
    "norm1 norm2": "wv; wr; wa; we",
    "columns_dot_product": _each("w_ w_ > r", "vrn"),
    "rows_dot_product": _each("w_ w_ > v", "vrn"),
    "columns_dot_self": _each("w_ > r", "vrn"),
    "rows_dot_self": _each("w_ > v", "vrn"),
    "csr_extract_u csr_extract_v": "[[w1,0,w2],[0,0,0],[0,w3,0]] > a",
    "csr_extract_w": "[[w1,0,w2],[0,0,0],[0,w3,0]] > v",
    "csr_matrix_times_vector": "3 3 wv {1,3,2} {1,3,3,4} wv > v",
    "csr_to_dense_matrix": "2 3 wv {1,3,2} {1,3,4} > m",
    "gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov": _GP.replace("wu", "w2u")
    + "; rs p pa > m; rs rs p pa > m; rs p {p3,p4} > m; rs p -p3 > m; ra k k > m",
    "gp_dot_prod_cov": "wa p > m; wa w2a[2:] p > m; ws p > m; ws w2u[:,1] p > m",
    "gp_periodic_cov": "wa p p p > m; wa w2a[2:] p p p > m; ws p p p > m; ws w2u[:,1] p p p > m",
    "hmm_hidden_state_prob": "wmd rep_matrix(sharesd',3) sharesd > m",
}
_REDUCTIONS = {
    "sum prod": "wv; wr; wn; wa; ja; we; wo; k1ed",
    "min max": "wv; wr; wn; wa; ja; we; wo; j k; k1ed",
    "mean sd variance": "wv; wr; wn; wa; ja; wo",
    "log_sum_exp": "wv; wr; wn; wa; we; wo; [negative_infinity(),negative_infinity()]",
    "softmax log_softmax": "wv > v; wo > v; 900*w1v > v",
    "cumulative_sum": "wv > v; wr > r; wa > a; ja > a; we > v",
    "sort_asc sort_desc": "wv > v; wr > r; wa > a; ja > a; we > v",
    "sort_indices_asc sort_indices_desc": "wv > a; wr > a; wa > a; ja > a; {2,1,2,1,3} > a; "
    "c1wd > a",
    "rank": "wv 2; wr 1; wa 3; ja 2; {2,1,2,1,3} 3",
    "quantile": _each("w_d ud; w_d uad > a", "vra") + "; wod ud; wvd 0; wvd 1; wwd 0.25; wvd 2",
    "log_mix": f"u w w; 0 w w; 1 w w; h w w; {_pairs('u_ w_', 'vra', 'vrasq')}; hv wv",
}
_BUILDING = {
    "append_array": _each("w_ w_ > _", _ARRAYS) + "; ja ka > a; ja wa > a; k1ed ka > a",
    "append_col": "w wr > r; wr w > r; wr wr > r; wv wv > m; wv wt > m; wt wv > m; wt wm > m; "
    "k wr > r; w1e' wr > r",
    "append_row": "w wv > v; wv w > v; wv wy > v; wr wr > m; wr wn > m; wn wr > m; wn wm > m; "
    "wv k > v; we wv > v",
    "block": "wm 2 1 2 3 > m; wm 1 2 3 1 > m; wm 2 2 3 1 > m",
    "col": "wn 3 > v; wn 4 > v",
    "row": "wt 3 > r; wt 4 > r",
    "sub_col": "wt 2 1 2 > v",
    "sub_row": "wn 1 2 2 > r",
    "head tail": _each("w_ 2 > _", "vrazcu") + "; ws 1 > s; wq 1 > q; ja 2 > a; wv 0 > v; wv 4 > v",
    "segment": _each("w_ 2 2 > _", "vrazcu")
    + "; ws 2 1 > s; wq 2 1 > q; ja 2 2 > a; wv 2 0 > v; wv 3 2 > v",
    "reverse": _each("w_ > _", "vr" + _ARRAYS) + "; ja > a; we > v",
    "dims": f"j > a; w > a; ja > a; {_each('w_ > a', 'vrne' + _ARRAYS)}",
    "size": f"j; w; ja; {_each('w_', 'vrne' + _ARRAYS)}",
    "num_elements": f"ja; {_each('w_', 'vrne' + _ARRAYS)}",
    "rows cols": "wv; wr; wn; we",
    "rep_array": "j 2 > a; w 2 > a; wv 2 > s; wr 2 > q; wn 2 > z; j 2 3 > b; w 2 3 > b; "
    "w 2 3 4 > c; wv 4 2 > u; wa 2 > b; ws 4 > u; wb 4 > c; w 0 > a",
    "rep_matrix": "w 2 3 > m; wv 2 > m; wr 2 > m; k 2 3 > m",
    "rep_vector": "w 2 > v; k 2 > v; w 0 > v",
    "rep_row_vector": "w 2 > r",
    "to_array_1d": _each("w_ > a", "vrnabc") + "; ja > a; jb > a; jc > a",
    "to_array_2d": "wn > b",
    "to_vector": _each("w_ > v", "vrna") + "; ja > v",
    "to_row_vector": _each("w_ > r", "vrna") + "; ja > r",
    "to_matrix": _each("w_ > m", "vrnqb")
    + "; jb > m; "
    + "; ".join(
        f"{given} 3 2{order} > m"
        for given in ("w1w[:6]", "w1w[:6]'", "wn", "to_array_1d(w1b)", "k1wd[:6]")
        for order in ("", " 0", " 1")
    ),
    "to_int": "j; w1d; -w1d; ja > a; w1ad > a; w1bd > b",
    "identity_matrix": "3 > m",
    "linspaced_array": "4 w1d h2d > a; 1 w1d h2d > a; 0 1 2 > a",
    "linspaced_vector": "4 w1d h2d > v; 1 w1d h2d > v; 3 2 1 > v",
    "linspaced_row_vector": "4 w1d h2d > r; 1 w1d h2d > r",
    "linspaced_int_array": "3 1 5 > a; 1 2 7 > a; 4 1 9 > a; 5 2 3 > a; 7 -2 1 > a; 3 4 4 > a",
    "one_hot_array one_hot_int_array": "4 c > a; 2 3 > a",
    "one_hot_vector": "4 c > v; 2 3 > v",
    "one_hot_row_vector": "4 c > r",
    "ones_array ones_int_array zeros_array zeros_int_array": "3 > a",
    "ones_vector zeros_vector uniform_simplex": "3 > v",
    "ones_row_vector zeros_row_vector": "3 > r",
}
_SCALARS = {
    "e pi sqrt2 log2 log10 machine_precision": "",
    "choose": "n c; n ca > a; na c > a; na ca > a; nb cb > b; c n; 30 15",
    "falling_factorial rising_factorial": "n c; n ca > a; na c > a; na ca > a; l c; w 0",
    "modulus": "j k; -7 3; 7 -3",
    "int_step": "j; w; 0; 0.0; l; p",
    "step": "l; p; 0*p1; not_a_number()",
    "is_inf is_nan": "w; p1/0; log(-p1); negative_infinity(); positive_infinity(); not_a_number()",
    "logical_and logical_or": "0 k; k n; 0 0",
    "logical_negation": "0; k",
    "logical_eq logical_neq logical_gt logical_gte logical_lt logical_lte": (
        "j k; j w; w j; w w; w1 w1; k1 k1"
    ),
    "inc_beta inv_inc_beta": "p p u; h h t; p p 0; p p 1; 200 300 0.45",
    "hypergeometric_1F0": "w r",
    "hypergeometric_2F1": "p p h r",
    "hypergeometric_3F2": "; ".join(
        f"{one} {other} t" for one in ("pv", "pr", "pa") for other in ("hy", "h2y'", "{h2,h3}")
    ),
    "hypergeometric_pFq": _pairs("p_ h_ r", "vra", "vra"),
    "wiener_lcdf_unnorm wiener_lccdf_unnorm": "h p t u r; h p t u r 1e-6; h p t u r p t t; "
    "h p t u r p t t 1e-6; hv pv tv uv rv; hv pv tv uv rv 1e-6; hv pv tv uv rv pv tv tv; "
    "hv pv tv uv rv pv tv tv 1e-6",
    # The edges of their domains, and ties.
    "round floor ceil trunc": "2.5+0*p1; -2.5+0*p1; 0.49999999999999994+0*p1",
    "abs sqrt cbrt log inv lgamma digamma tgamma log1m_exp logit inv_Phi": "0*p1; l",
    "Phi Phi_approx inv_logit log_inv_logit log1m_inv_logit log1p_exp inv_cloglog erfc": (
        "-9*h1; 200*h1; -200*h1"
    ),
    "fmax fmin fdim": "w not_a_number(); not_a_number() w; w1 w1",
    "pow": "l 2; l 3; l p; 0*p1 0; 0*p1 p; 2 -1; p -2; p 0.5; p -0.5",
    "lmultiply": "0*p1 0*p2; 0*p1 l; p 0*p2",
    "log_diff_exp": "w1 w1; l h; w negative_infinity(); negative_infinity() negative_infinity()",
    "log_sum_exp": "w negative_infinity(); negative_infinity() negative_infinity(); 900 h",
    "lchoose": "n 0; n1 n1; c n; -0.5 -0.2; l p; 1000000 h",
    "lbeta beta": "l p; 1e6 h; 0*p1 p",
    "gamma_p gamma_q": "p 0*p2; p l; l p; 50*h1 40*h2",
    "log_falling_factorial log_rising_factorial": "h 0; l p; p h",
    "log_modified_bessel_first_kind": "0 0*p1; p 900*h2",
    "bessel_first_kind modified_bessel_first_kind bessel_second_kind": "-3 h; 3 l",
    "lambert_w0 log1p log1m acosh atanh asin": "l; 1+0*p1",
    "fmod atan2": "l 0*p2; l l",
}


def _listed(table: dict[str, str]) -> Iterator[Calculation]:
    for names, signatures in table.items():
        for name in names.split():
            for signature in signatures.split("; "):
                arguments, _, shape = signature.partition(" > ")
                yield _call(name, _type(shape), *arguments.split())


def algebra() -> Iterator[Calculation]:
    return _listed(_ALGEBRA)


def containers() -> Iterator[Calculation]:
    yield from _listed(_REDUCTIONS)
    yield from _listed(_BUILDING)


def scalars() -> Iterator[Calculation]:
    return _listed(_SCALARS)


_BOUNDS = {
    "lower_bound": ("h", "l"), "upper_bound": ("l", "h"), "lower_upper_bound": ("r", "l", "h"),
    "offset_multiplier": ("w", "w", "p"),
}  # fmt: skip
# The arguments and result of `_constrain` and `_jacobian`, and then those of `_unconstrain`.
_STRUCTURES = {
    "ordered positive_ordered": (
        "rv > v; rs > s; ru > u",
        "cumulative_sum(p1v) > v; {cumulative_sum(p1v),cumulative_sum(p2v)} > s",
    ),
    "simplex": ("rv > v; rs > s; ru > u", "shares > v; {shares,reverse(shares)} > s"),
    "unit_vector": ("rv > v; rs > s", "[0.6,-0.8]' > v; {[0.6,-0.8]',[0,1]'} > s"),
    "sum_to_zero": (
        "rv > v; rs > s; rn > m; rz > z",
        "r1v-mean(r1v) > v; {r1v-mean(r1v)} > s; r1*[[1,-3,2],[-1,3,-2]] > m; "
        "{r1*[[1,-3,2],[-1,3,-2]]} > z",
    ),
    "cholesky_factor_corr": ("rv 3 > m; rs 3 > z", "Lcorr > v; {Lcorr,Lcorr} > s"),
    "corr_matrix": ("rv 3 > m; rs 3 > z", "Corr > v; {Corr,Corr} > s"),
    "cov_matrix": ("rv 2 > m; rs 2 > z", "Cov > v; {Cov,Scale} > s"),
    "cholesky_factor_cov": ("r1w[:5] 3 2 > m; rs 2 2 > z", "Lcov > v; {Lcov,Lscale} > s"),
    "stochastic_row": ("rn > m; rz > z", "rep_matrix(shares',2) > m; {rep_matrix(shares',2)} > z"),
    "stochastic_column": ("rn > m; rz > z", "rep_matrix(shares,2) > m; {rep_matrix(shares,2)} > z"),
}


def transforms() -> Iterator[Calculation]:
    for stem, (kind, *limits) in _BOUNDS.items():
        for name in (f"{stem}_constrain", f"{stem}_jacobian", f"{stem}_unconstrain"):
            for shape in ("", *_CONTAINERS):
                for shapes in dict.fromkeys(product(("", shape), repeat=len(limits))):
                    yield _call(name, _type(shape), kind + shape, *map(add, limits, shapes))
    for stems, (forward, back) in _STRUCTURES.items():
        for suffix, own in {"constrain": forward, "jacobian": forward, "unconstrain": back}.items():
            yield from _listed({f"{stem}_{suffix}": own for stem in stems.split()})
