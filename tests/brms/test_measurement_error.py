"""With `me()`, a model explains its measured predictor too."""

import subprocess

import pytest

pytestmark = [pytest.mark.brms, pytest.mark.slow]
MAKE = """
suppressMessages(library(brms))
d <- data.frame(x = c(-1.2, -.7, -.3, 0, .2, .5, .9, 1.4), sx = .3,
                y = c(-.9, -.2, -.5, .3, -.1, .6, .4, 1.1))
shared <- c(prior(normal(0, 1), class = Intercept), prior(constant(0.5), class = sigma))
latent <- c(shared, prior(constant(0), class = meanme), prior(constant(1), class = sdme))
save <- function(formula, prior, file) saveRDS(brm(formula, d, prior = prior, empty = TRUE), file)
save(y ~ 1, shared, "null.rds")
save(y ~ me(x, sx), c(latent, prior(normal(0, 1), class = b)), "effect.rds")
save(y ~ me(x, sx), c(latent, prior(constant(0), class = b)), "null_me.rds")
"""
BY_QUADRATURE = 2.768


def test_the_advice_for_a_null_without_the_term_gives_the_right_value(project):
    script = project.write("make.R", MAKE)
    subprocess.run(["Rscript", script], cwd=project.folder, check=True, capture_output=True)
    (error,) = project.result("lint", "null.rds", "effect.rds", code=1)["findings"]
    assert "Keep the same `me()` term in null" in error["message"]
    log_bf = project.result("bf", "null_me.rds", "effect.rds")["log_bf"]["effect"]
    assert log_bf["estimate"] == pytest.approx(BY_QUADRATURE, abs=0.05)
