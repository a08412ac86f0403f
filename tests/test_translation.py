"""The Chinese catalogue is complete and faithful, and Chinese text reaches the page and the PDF."""

import io
import json
import re
import runpy
import string

import jinja2
import pypdf
import pytest
from english import english_words, words_in
from jinja2 import nodes
from published import ROOT, published
from random_studies import ANALYSES, prose, random_study

import lmreport
from lmreport.estimate import estimate
from lmreport.render import report_files
from lmreport.report.environment import environment
from lmreport.report.page import Source, fill
from lmreport.report.translation import localized
from lmreport.spec.file import parse_spec, read_spec
from lmreport.workflow import wording

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "update_translations.py"))
STORED = SCRIPT["stored"](ROOT / "templates" / "translations" / "zh")
EXAMPLES = sorted((ROOT / "analyses").glob("*.yaml"))

# What Chinese may leave out: the choice of a plural or a tense, and the subject of "is significant".
PLURAL = re.compile(r"\{\{ ([^}]*\|agree\([^}]*\)|verb) \}\}")
SUBJECT = re.compile(r"^\{\{ subject \}\}(?= is (not )?statistically)")


def values(node):
    """What a piece of template prints, without its own words."""
    match node:
        case nodes.Const() | nodes.TemplateData() | None:
            return set()
        case nodes.Filter(name="listed" | "join"):  # each language joins a list in its own way
            return values(node.node)
        case nodes.Template() | nodes.Output():
            return set().union(*map(values, node.iter_child_nodes()))
    return {str(node)}


def values_of(message):
    tree = jinja2.Environment().parse(message)
    texts = [data.data for data in tree.find_all(nodes.TemplateData)]
    return values(tree) | {field for text in texts for _, field, _, _ in string.Formatter().parse(text) if field}


def test_every_message_is_translated_and_none_is_obsolete():
    wanted = {message for catalogue in SCRIPT["extracted"]().values() for message in catalogue}
    assert wanted ^ set(STORED) == set(), "run scripts/update_translations.py"
    assert [text for text, message in STORED.items() if message.fuzzy or not message.string] == []


def test_a_translation_compiles_and_keeps_the_values_of_its_source():
    templates = environment("zh").overlay()
    templates.filters = wording.environment("zh").filters | templates.filters
    for text, message in STORED.items():
        templates.compile(message.string, raw=True)
        needed = SUBJECT.sub("", PLURAL.sub("", text))
        assert values_of(needed) <= values_of(message.string) <= values_of(text), text


def test_no_translation_holds_english_or_unbalanced_markup():
    for text, message in STORED.items():
        said = re.sub(r"\{\w+\}|\{%.*?%\}", " ", message.string)
        said = re.sub(r"\{\{.*?\}\}", lambda tag: " ".join(re.findall(r'(?:\{\{|else) "([^"]*)"', tag[0])), said)
        assert english_words(said) == set(), text
        assert sorted(re.findall(r"<(\w+)", said)) == sorted(re.findall(r"</(\w+)", said)), text


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_in_chinese_has_no_english_but_its_own(path):
    file = read_spec(path)
    spec = file.spec.model_copy(update={"language": "zh", "title": "题", "description": ""})
    page = fill(Source("报告", spec, estimate(spec, file.data_path)))
    labels = [(each.label, each.unit, each.plural, each.levels) for each in spec.variables.values()]
    labels += [step.reason for step in spec.prepare]
    entries = [(entry.id, entry.title, entry.notes, entry.formula, entry.contrasts) for entry in spec.analyses]
    own = words_in(f"{labels} {entries} {file.data_path.read_text(encoding='utf-8')}") - {"None"}
    own |= {word.removesuffix("s") for word in own}  # one mile
    own |= {"person"} if "people" in own else set()
    assert english_words(page.body) - own == set()


@pytest.mark.parametrize("seed", range(2000, 2000 + 3 * len(ANALYSES)))
def test_an_awkward_study_in_chinese_has_no_english_but_its_own(seed):
    data, keys = random_study(seed)
    try:
        page = lmreport.analyze(data, **keys, language="zh")._repr_html_()
    except lmreport.UserError as error:
        assert error.problems
        return
    assert english_words(page) - words_in(data.to_csv() + keys["formula"]) == set()
    assert not re.search(r"[\u4e00-\u9fff][,;:.]|(?<!<sub>)<i>p</i>|<i>[^<]*[\u4e00-\u9fff]", page)


def test_chinese_sentences_follow_sign_and_significance():
    variables = {"extra": {"label": "睡眠增量", "unit": "小时"}, "group": {"label": "药物", "levels": [2, 1]}}
    keys = {"test": "student-t", "variables": variables, "language": "zh"}
    text = prose(lmreport.analyze(published("sleep"), formula="extra ~ group", **keys)._repr_html_())
    assert "药物 1 的睡眠增量比药物 2 平均低 1.58 小时（差值的 95%CI：−3.36～0.20）" in text  # R's t.test
    assert "差异无统计学意义（t(18)=−1.86，P=0.079）" in text.replace(" ", "")


def test_spaces_go_between_scripts_and_stay_in_labels():
    assert localized("比 <n>甲 乙</n> 高 <n>A</n> 。 <i>p</i>", "zh") == "比<n>甲 乙</n>高 <n>A</n>。<i>P</i>"


@pytest.mark.parametrize(("language", "sentence"), [("en", "levelsof处理方式"), ("zh", "差异有统计学意义")])
def test_the_pdf_embeds_a_chinese_font_and_its_text_can_be_copied(language, sentence, tmp_path):
    published("plantgrowth").replace({"group": {"ctrl": "对照"}}).to_csv(tmp_path / "d.csv", index=False)
    spec = {
        "language": language,
        "detail": "brief",
        "data": "d.csv",
        "variables": {"weight": {"label": "干重", "unit": "克"}, "group": {"label": "处理方式"}},
        "analyses": [{"id": "a", "test": "anova", "formula": "weight ~ group"}],
    }
    file = parse_spec(json.dumps(spec), tmp_path / "s.yaml")
    files = dict(report_files(Source("report", file.spec, estimate(file.spec, file.data_path)), ("pdf",)))
    page = pypdf.PdfReader(io.BytesIO(files["report.pdf"])).pages[0]
    text = "".join(page.extract_text().split())
    assert sentence in text and "对照" in text
    assert "对照" in files["figures/a-key.svg"].decode()
    fonts = [
        font.get_object()["/DescendantFonts"][0]["/FontDescriptor"] for font in page["/Resources"]["/Font"].values()
    ]
    assert all("/FontFile2" in font or "/FontFile3" in font for font in fonts)
    others = {font["/FontName"] for font in fonts if not re.search("STIX|DejaVu", font["/FontName"])}
    assert others and all(re.search("CJK-SC|Han|Songti|SimSun|WenQuanYi", name) for name in others)  # figures too
