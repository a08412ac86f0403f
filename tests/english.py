"""The English words that are left in a Chinese page."""

import html
import re

NAMES_AND_SYMBOLS = """
    Bonett Bonferroni Cohen Cook Cramér Dunn Dunnett Feldt Fisher Friedman Games Gauss Geisser Greenhouse Hedges Hodges
    Holm Howell Huynh Kendall Kenward Koenker Kruskal Lecoutre Lehmann Levene Mann Markov Mauchly Nemenyi Pearson Roger
    Satterthwaite Shapiro Spearman Student Tukey Wald Wallis Welch Whitney Wilcoxon Wilk Wright Yates
    Chan Fay Koopman Lumbard McNemar Mee RD RR Woolf logistic
    Brunner Munzel
    Cronbach Bell McCaffrey Westfall Young CR Hotelling Pustejovsky Tipton HTZ Benjamini Hochberg Johnson Neyman
    lmreport NumPy Python SciPy SPSS LaTeX Word PDF SHA utf csv results json tables family logistic
    AIC AR MMRM BIC CI GG HC HF ICC II III LSD MS OR REML SD SE SMD SS SSE SSR SST VIF Cov Var
    Brunner Munzel Cochran Firth Hermite Laplace Logistic Poisson sqrt artanh tanh log df ij rs xx xy yy Xb Zb
"""


def english_words(markup):
    """Outside code, in the text, the tables, the figures and their descriptions."""
    markup = re.sub(r"<(style|pre|code)\b.*?</\1>", " ", markup, flags=re.DOTALL)
    text = " ".join([re.sub(r"<[^>]*>", " ", markup), *re.findall(r'aria-label="([^"]*)"', markup)])
    words = set(re.findall(r"[A-Za-zé]{2,}", html.unescape(text))) - set(NAMES_AND_SYMBOLS.split())
    return {word for word in words if not re.fullmatch("[bxyzEISWXZ]+", word)}  # products and subscripts in a formula


def words_in(text):
    return set(re.findall(r"[A-Za-zé]+", text))
