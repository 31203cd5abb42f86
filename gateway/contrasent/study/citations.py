"""The works that a study's Methods may cite, by their form in the text."""

_WORKS = {
    "Benjamini & Hochberg, 1995": (
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society, "
        "Series B, 57(1), 289–300."
    ),
    "Brown, 1910": (
        "Brown, W. (1910). Some experimental results in the correlation of mental abilities. "
        "British Journal of Psychology, 3(3), 296–322."
    ),
    "Brysbaert & New, 2009": (
        "Brysbaert, M., & New, B. (2009). Moving beyond Kučera and Francis: A critical evaluation "
        "of current word frequency norms and the introduction of a new and improved word frequency "
        "measure for American English. Behavior Research Methods, 41(4), 977–990."
    ),
    "Clark, 1973": (
        "Clark, H. H. (1973). The language-as-fixed-effect fallacy: A critique of language "
        "statistics in psychological research. Journal of Verbal Learning and Verbal Behavior, "
        "12(4), 335–359."
    ),
    "Golan et al., 2023": (
        "Golan, T., Siegelman, M., Kriegeskorte, N., & Baldassano, C. (2023). Testing the limits "
        "of natural language models for predicting human language judgements. Nature Machine "
        "Intelligence. https://doi.org/10.1038/s42256-023-00718-1"
    ),
    "Hall, 1992": (
        "Hall, P. (1992). On the removal of skewness by transformation. Journal of the Royal "
        "Statistical Society, Series B, 54, 221–228."
    ),
    "Kauf & Ivanova, 2023": (
        "Kauf, C., & Ivanova, A. (2023). A better way to do masked language model scoring. In "
        "Proceedings of the 61st Annual Meeting of the Association for Computational Linguistics "
        "(Volume 2: Short Papers) (pp. 925–935)."
    ),
    "Peelle et al., 2020": (
        "Peelle, J. E., Miller, R. L., Rogers, C. S., Spehar, B., Sommers, M. S., & Van Engen, "
        "K. J. (2020). Completion norms for 3085 English sentence contexts. Behavior Research "
        "Methods, 52, 1795–1799."
    ),
    "Pimentel & Meister, 2024": (
        "Pimentel, T., & Meister, C. (2024). How to compute the probability of a word. In "
        "Proceedings of the 2024 Conference on Empirical Methods in Natural Language Processing "
        "(pp. 18358–18375)."
    ),
    "Pitman & Yor, 1997": (
        "Pitman, J., & Yor, M. (1997). The two-parameter Poisson-Dirichlet distribution derived "
        "from a stable subordinator. The Annals of Probability, 25(2), 855–900."
    ),
    "Rakocevic, 2021": (
        "Rakocevic, L. I. (2021). Synthesizing controversial sentences for testing the "
        "brain-predictivity of language models [MEng thesis]. Massachusetts Institute of "
        "Technology."
    ),
    "Salazar et al., 2020": (
        "Salazar, J., Liang, D., Nguyen, T. Q., & Kirchhoff, K. (2020). Masked language model "
        "scoring. In Proceedings of the 58th Annual Meeting of the Association for Computational "
        "Linguistics (pp. 2699–2712)."
    ),
    "Spearman, 1910": (
        "Spearman, C. (1910). Correlation calculated from faulty data. British Journal of "
        "Psychology, 3(3), 271–295."
    ),
    "van Heuven et al., 2014": (
        "van Heuven, W. J. B., Mandera, P., Keuleers, E., & Brysbaert, M. (2014). SUBTLEX-UK: A "
        "new and improved word frequency database for British English. Quarterly Journal of "
        "Experimental Psychology, 67(6), 1176–1190."
    ),
    "Yue & Samson, n.d.": (
        "Yue, D., & Samson, F. (n.d.). SleepTalk: Textual DeepDream for NLP model interpretability "
        "[CS224N report]. Stanford University."
    ),
}


def references(text: str, version: str) -> list[str]:
    """Those that the text cites, and contrasent itself."""
    own = f"The contrasent authors. (n.d.). contrasent (Version {version}) [Computer software]."
    return sorted([own, *(_WORKS[name] for name in _WORKS if name in text)], key=str.casefold)
