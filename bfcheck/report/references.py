"""The works that methods paragraphs cite."""

_REFERENCES = {
    "Bürkner, 2017": "Bürkner, P.-C. (2017). brms: An R package for Bayesian multilevel models "
    "using Stan. Journal of Statistical Software, 80(1), 1–28.",
    "Carpenter et al., 2017": "Carpenter, B., Gelman, A., Hoffman, M. D., Lee, D., Goodrich, B., "
    "Betancourt, M., Brubaker, M., Guo, J., Li, P., & Riddell, A. (2017). Stan: A probabilistic "
    "programming language. Journal of Statistical Software, 76(1), 1–32.",
    "Del Moral, Doucet and Jasra, 2006": "Del Moral, P., Doucet, A., & Jasra, A. (2006). "
    "Sequential Monte Carlo samplers. Journal of the Royal Statistical Society: Series B, 68(3), "
    "411–436.",
    "Dickey and Lientz, 1970": "Dickey, J. M., & Lientz, B. P. (1970). The weighted likelihood "
    "ratio, sharp hypotheses about chances, the order of a Markov chain. The Annals of "
    "Mathematical Statistics, 41(1), 214–226.",
    "Grosse, Ghahramani and Adams, 2015": "Grosse, R. B., Ghahramani, Z., & Adams, R. P. (2015). "
    "Sandwiching the marginal likelihood using bidirectional Monte Carlo. arXiv:1511.02543.",
    "Hinne et al., 2020": "Hinne, M., Gronau, Q. F., van den Bergh, D., & Wagenmakers, E.-J. "
    "(2020). A conceptual introduction to Bayesian model averaging. Advances in Methods and "
    "Practices in Psychological Science, 3(2), 200–215.",
    "Hoffman and Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: "
    "Adaptively setting path lengths in Hamiltonian Monte Carlo. Journal of Machine Learning "
    "Research, 15(1), 1593–1623.",
    "Kim and Ročková": "Kim, J., & Ročková, V. (2023). Deep Bayes factors. arXiv:2312.05411.",
    "Meng and Schilling, 2002": "Meng, X.-L., & Schilling, S. (2002). Warp bridge sampling. "
    "Journal of Computational and Graphical Statistics, 11(3), 552–586.",
    "Meng and Wong, 1996": "Meng, X.-L., & Wong, W. H. (1996). Simulating ratios of normalizing "
    "constants via a simple identity: A theoretical exploration. Statistica Sinica, 6, 831–860.",
    "Säilynoja, Bürkner and Vehtari, 2022": "Säilynoja, T., Bürkner, P.-C., & Vehtari, A. (2022). "
    "Graphical test for discrete uniformity and its applications in goodness-of-fit evaluation "
    "and multiple sample comparison. Statistics and Computing, 32(2), 32.",
    "Schad et al., 2023": "Schad, D. J., Nicenboim, B., Bürkner, P.-C., Betancourt, M., & "
    "Vasishth, S. (2023). Workflow techniques for the robust use of Bayes factors. Psychological "
    "Methods, 28(6), 1404–1426.",
    "Schönbrodt and Wagenmakers, 2018": "Schönbrodt, F. D., & Wagenmakers, E.-J. (2018). Bayes "
    "factor design analysis: Planning for compelling evidence. Psychonomic Bulletin & Review, "
    "25(1), 128–142.",
}
"""By the words that cite each, in alphabetical order."""


def references_in(text: str) -> list[str]:
    return [reference for citation, reference in _REFERENCES.items() if citation in text]
