"""One Weibull regression, in each way that people write its censoring."""

from typing import NamedTuple

import numpy as np

_PROGRAM = """
data {{ {data} }}
parameters {{ real a; real<lower=0> k; {slope} }}
model {{
  a ~ normal(0, 0.5); k ~ lognormal(0.3, 0.3); {prior}
  {likelihood}
}}
"""
_ROWS = "int N; vector[N] x; "
_EACH = "for (n in 1:N) {{ real s = exp(a + B * x[n]);\n  {} }}"
_EXACT = "target += weibull_lpdf(t[n] | k, s);"
_ABOVE = "target += weibull_lccdf(t[n] | k, s);"
_BELOW = "target += weibull_lcdf(t[n] | k, s);"
_BETWEEN = "target += log_diff_exp(weibull_lcdf(u[n] | k, s), weibull_lcdf(t[n] | k, s));"


class Form(NamedTuple):
    declarations: str
    likelihood: str
    data: dict

    def program(self, has_slope):
        return _PROGRAM.format(
            data=self.declarations,
            slope="real b;" if has_slope else "",
            prior="b ~ normal(0, 0.7);" if has_slope else "",
            likelihood=self.likelihood.replace("B", "b" if has_slope else "0"),
        )


_rng, _N = np.random.default_rng(4), 30
_x = np.tile([-0.5, 0.5], _N // 2)
_time, _end = np.exp(0.5 * _x) * _rng.weibull(1.4, _N), _rng.uniform(0.6, 2.4, _N)
_is_event, _t = _time < _end, np.minimum(_time, _end)
_rows = {"N": _N, "x": _x}
_visit = np.floor(_time / 0.4) * 0.4
_is_late, _is_early, _is_seen = _visit >= 1.5, _visit == 0, np.arange(_N) < 6
_last = np.where(_is_late, 1.6, _visit)

FORMS = {
    "flag": Form(
        _ROWS + "vector<lower=0>[N] t; array[N] int<lower=0, upper=1> event;",
        _EACH.format(f"if (event[n]) {_EXACT} else {_ABOVE}"),
        _rows | {"t": _t, "event": _is_event * 1},
    ),
    "hazard": Form(
        _ROWS + "vector<lower=0>[N] t; vector[N] d;",
        _EACH.format("target += d[n] * (log(k / s) + (k - 1) * log(t[n] / s)) - (t[n] / s)^k;"),
        _rows | {"t": _t, "d": _is_event * 1.0},
    ),
    "one limit": Form(
        _ROWS + "vector[N] t; array[N] int censored; real end;",
        _EACH.format(f"if (censored[n] == 0) {_EXACT} else target += weibull_lccdf(end | k, s);"),
        _rows | {"t": np.minimum(_time, 1.2), "censored": (_time > 1.2) * 1, "end": 1.2},
    ),
    "two flags": Form(
        _ROWS + "vector[N] t; array[N] int late; array[N] int early;",
        _EACH.format(f"if (late[n]) {_ABOVE} else if (early[n]) {_BELOW} else {_EXACT}"),
        _rows | {"t": _time.clip(0.3, 1.4), "late": (_time > 1.4) * 1, "early": (_time < 0.3) * 1},
    ),
    "two arrays": Form(
        "int N; vector[N] x; vector[N] t; int M; vector[M] x_cens; vector[M] t_cens;",
        "t ~ weibull(k, exp(a + B * x));\n"
        "  target += weibull_lccdf(t_cens | k, exp(a + B * x_cens));",
        {"N": int(_is_event.sum()), "x": _x[_is_event], "t": _t[_is_event]}
        | {"M": int((~_is_event).sum()), "x_cens": _x[~_is_event], "t_cens": _t[~_is_event]},
    ),
    "a count": Form(
        "int N; vector[N] t; int M; real end;",
        "t ~ weibull(k, exp(a + B));\n  target += M * weibull_lccdf(end | k, exp(a + B));",
        {"N": int((_time < 1.2).sum()), "t": _time[_time < 1.2]}
        | {"M": int((_time > 1.2).sum()), "end": 1.2},
    ),
    "four codes": Form(
        _ROWS + "vector[N] t; vector[N] u; array[N] int<lower=0, upper=3> kind;",
        _EACH.format(
            f"if (kind[n] == 1) {_EXACT} else if (kind[n] == 0) {_ABOVE}\n"
            f"  else if (kind[n] == 2) {_BELOW} else {_BETWEEN}"
        ),
        _rows
        | {"t": np.select([_is_seen, _is_early], [_time, 0.4], _last), "u": _visit + 0.4}
        | {"kind": np.select([_is_seen, _is_late, _is_early], [1, 0, 2], 3)},
    ),
    "intervals": Form(
        _ROWS + "vector<lower=0>[N] t; vector<lower=0>[N] u;",
        _EACH.format(_BETWEEN),
        _rows | {"t": np.maximum(_visit, 1e-6), "u": _visit + 0.4},
    ),
    "intervals and a flag": Form(
        _ROWS + "vector[N] t; vector[N] u; array[N] int late;",
        _EACH.format(
            f"if (late[n]) {_ABOVE}\n  else target += log_diff_exp("
            "weibull_lccdf(t[n] | k, s), weibull_lccdf(u[n] | k, s));"
        ),
        _rows
        | {"t": np.maximum(_last, 1e-6), "u": (_visit + 0.4) * ~_is_late, "late": _is_late * 1},
    ),
    "infinite ends and a flag": Form(
        _ROWS + "vector[N] t; vector[N] u; array[N] int<lower=0, upper=1> late;",
        _EACH.format(f"if (late[n] == 1) {_ABOVE} else {_BETWEEN}"),
        _rows
        | {"t": np.maximum(_last, 1e-6), "late": _is_late * 1}
        | {"u": np.where(_is_late, np.inf, _visit + 0.4)},
    ),
    "open ends": Form(
        _ROWS + "vector[N] t; vector[N] u;",
        _EACH.format(
            f"if (t[n] == u[n]) {_EXACT} else if (is_inf(u[n])) {_ABOVE}\n"
            f"  else if (t[n] == 0) target += weibull_lcdf(u[n] | k, s); else {_BETWEEN}"
        ),
        _rows
        | {"t": np.where(_is_seen, _time, _last)}
        | {"u": np.select([_is_seen, _is_late], [_time, np.inf], _visit + 0.4)},
    ),
    "counts": Form(
        _ROWS + "array[N] int t; array[N] int capped;",
        _EACH.format(
            "if (capped[n]) target += poisson_lccdf(t[n] - 1 | k * s);\n"
            "  else target += poisson_lpmf(t[n] | k * s);"
        ),
        _rows | {"t": (2 * _time).clip(max=3).astype(int), "capped": (_time >= 1.5) * 1},
    ),
}
