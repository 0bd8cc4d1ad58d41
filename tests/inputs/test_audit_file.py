import json
import subprocess

import jsonschema
import pytest
import yaml

from bfcheck.base.errors import InputError
from bfcheck.inputs.loading import load_audit
from bfcheck.inputs.schema import json_schema
from tests import projects
from tests.helpers import AUDITS, ROOT
from tests.inputs.reading import read_alone

OPENING = "models:\n  H0: a.stan\n  H1: a.stan\n"


@pytest.fixture
def load(project):
    project.write("a.stan", "model { }")
    project.write("hooks.py", "")
    return lambda text, **overrides: load_audit(project.write("audit.yaml", text), **overrides)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (OPENING + "simulatons: 5", 4, "Did you mean `simulations`"),
        (OPENING + "sampler:\n  chains: 2\n  drawz: 5", 6, "Did you mean `draws`"),
        (OPENING + "chains: 2", 4, "belongs under `sampler`"),
        (OPENING + "gate:\n  seed: 2", 5, "top level"),
        (OPENING + "seed: 1\nseed: 2", 5, "given twice, here and on line 4"),
        (OPENING + "simulations: many", 4, "valid integer"),
        (OPENING + "simulations: true", 4, "not true or false"),
        (OPENING + "simulations: 1e9", 4, "less than or equal to 1000000"),
        (OPENING + "sampler: {chains: 0}", 4, "greater than or equal to 1"),
        (OPENING + "engine: cmdstna", 4, "Did you mean `cmdstan`"),
        (OPENING + "estimator: warp", 4, "Did you mean `warp3`"),
        (OPENING + "estimator: {method: function}", 4, "needs `function:`"),
        (OPENING + "estimator: {method: command, command: no-such-program}", 4, "was not found"),
        (OPENING + "estimator: {mcse: 0.1}\nsampler: {draws: 100}", 4, "Keep one"),
        (OPENING + "simulator: hooks.py", 4, "file.py:function"),
        (OPENING + "accept: hoks.py:accept", 4, "Did you mean `hooks.py`"),
        (OPENING + "simulator: {condition_on: a.json}", 4, "exactly one"),
        (OPENING + "data: {N:72}", 4, "has no value"),
        ("models: [H0, H1]\nestimator: abc", 2, "Add a `simulator`"),
        (OPENING + "simulator: a.py:f\noutcome: y", 5, "is for the derived simulator"),
        (OPENING + "\tseed: 1", 4, "not valid YAML"),
        ("models:\n  H0: a.stan\n  H1: b.stan", 3, "`b.stan` does not exist"),
        ("models:\n  H0: a.stan", 1, "two or more"),
        ("models: [H0, H1]", 1, "has no Stan program"),
        (
            "models:\n  H0: {stan: a.stan, prior: 0.5}\n  H1: {stan: a.stan, prior: 0.6}",
            1,
            "sum of 1",
        ),
        ("seed: 1", 1, "`models` is missing"),
        ("", 1, "key: value"),
        (OPENING + "data: {x: " + "[" * 30 + "]" * 30 + "}", 4, "nested past the limit"),
        (OPENING + "data: " + "[" * 500_000, 4, "nest"),
        (OPENING + "data: &loop {x: *loop}", 4, "aliases expand"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_mistakes_are_reported_with_their_line(load, text, line, words):
    with pytest.raises(InputError) as refusal:
        load(text)
    assert words in str(refusal.value)
    assert (refusal.value.file.endswith("audit.yaml"), refusal.value.line) == (True, line)


def test_an_alias_bomb_is_refused(load):
    levels = [
        f"  a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]" for level in range(12)
    ]
    with pytest.raises(InputError, match="aliases expand"):
        load(OPENING + "data:\n  a0: &a0 [1]\n" + "\n".join(levels))


def test_yaml_is_read_as_people_mean_it(load):
    audit = load(
        """
        name: 2024
        models:
          null: {stan: .\\a.stan, prior: 1/4, sampler: &quick {draws: 1e3}}
          no: {stan: a.stan, sampler: {<<: *quick, chains: 3}}
        accept:
        sampler: {chains: 1, warmup: 010}
        gate: {alpha: 1e-3}
        data: {y: [1, 2e0], N: 2, on: yes}
        """
    )
    assert (audit.name, audit.names, audit.spec.gate.alpha) == ("2024", ["null", "no"], 0.001)
    assert [model.prior for model in audit.models] == [0.25, 0.75]
    assert [(m.sampler.chains, m.sampler.warmup, m.sampler.draws) for m in audit.models] == [
        (1, 10, 1000),
        (3, 10, 1000),
    ]
    assert audit.shared_data["y"].tolist() == [1, 2]
    assert audit.shared_data["on"] == 1


def test_a_list_of_names_may_hold_null(load):
    assert load("models: [null, 1]\nestimator: {method: function, function: hooks.py:f}").names == [
        "null",
        "1",
    ]


def test_options_replace_keys_and_are_checked(load):
    assert load(OPENING, simulations="50", seed=None).spec.simulations == 50
    with pytest.raises(InputError, match="--simulations"):
        load(OPENING, simulations="0")


def test_only_data_that_all_models_share_reaches_an_estimator(load):
    audit = load(
        "models:\n  A: {stan: a.stan, data: {K: 1, M: 5}}\n  B: {stan: a.stan, data: {K: 2, M: "
        "5}}\ndata: {K: 0, N: 3}"
    )
    assert audit.shared_data == {"M": 5, "N": 3}
    assert [model.data["K"] for model in audit.models] == [1, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"N": 1,\n"N": 2}', "given twice"),
        ('{"N": 1,\n}', "not valid JSON"),
        ("[1]", "one object"),
        ("[" * 100_000, "not Stan JSON"),
    ],
    ids=["repeated", "comma", "list", "deep"],
)
def test_bad_data_files_are_refused(project, text, words):
    with pytest.raises(InputError, match=words):
        read_alone(project.write("data.json", text))


def test_the_published_schema_is_current_and_accepts_every_example():
    published = json.loads((ROOT / "docs" / "audit.schema.json").read_text())
    assert published["properties"].keys() == json_schema()["properties"].keys()
    assert {name: each.keys() for name, each in published["$defs"].items()} == {
        name: each.keys() for name, each in json_schema()["$defs"].items()
    }
    for schema in (published, json_schema()):
        validator = jsonschema.validators.validator_for(schema)(schema)
        validator.check_schema(schema)
        for path in AUDITS.glob("*.yaml"):
            validator.validate(yaml.safe_load(path.read_text()))
        for wrong in ({"simulatons": 1}, {"gate": {"alpha": 2}}, {"estimator": "warp"}):
            with pytest.raises(jsonschema.ValidationError):
                validator.validate({"models": ["A", "B"], **wrong})


@pytest.mark.slow
@pytest.mark.rscript
def test_the_r_call_in_our_advice_keeps_small_numbers(project):
    with pytest.raises(InputError) as refusal:
        read_alone(project.write("data.json", "N <- 2"))
    call = refusal.value.fix.splitlines()[-1]
    script = f"data <- list(N = 2L, y = c(0.000012345678912, 1234.56789123)); {call}"
    subprocess.run(["Rscript", "-e", script], cwd=project.folder, check=True)
    data = read_alone(project.folder / "data.json")
    assert (data["N"], data["y"].tolist()) == (2, [0.000012345678912, 1234.56789123])


def test_a_stan_program_in_utf_16_is_the_same_program(project):
    projects.normal(project)
    plain = project.load().stan_models[0].digest
    path = project.folder / "h0.stan"
    path.write_text(path.read_text(), encoding="utf-16", newline="\r\n")
    assert project.load().stan_models[0].digest == plain
