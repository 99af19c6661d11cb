import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coevolve.benchmarks.classification import inference
from coevolve.benchmarks.classification.form import Form, speller

CHARGES = Form(prefix="罪名:", markers=["[罪名]", "<eoa>"], separators=";", loose_separators="；,，、")


@pytest.mark.parametrize(
    "reply",
    ["drug reaction", " Drug  Reaction.\n", '"drug reaction".', "**drug reaction**", "Label: drug reaction",
     "**Final answer:** `drug reaction`"],
)  # fmt: skip
def test_harmless_form_is_forgiven(reply):
    assert Form().matches(reply, "drug reaction")


@pytest.mark.parametrize(
    "reply", ["", ".", "flu, cold", "flu\ncold", "flu or cold", "not flu", "flu;flu", "fl", "influenza"]
)
def test_a_reply_that_only_contains_the_label_is_wrong(reply):
    assert not Form().matches(reply, "flu")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C", "C++"),
        ("A*", "A"),
        ("3.5", "35"),
        ("007", "7"),
        (".5", "5"),
        ("*", "*****"),
        ("**", "****"),
        ("*", "* * *"),
    ],
)
def test_punctuation_inside_a_label_counts(one, other):
    assert Form().matches(one, one)
    assert not Form().matches(one, other)


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("[罪名]盗窃;诈骗<eoa>", True),
        ("理由如下。[罪名]诈骗，盗窃<eoa>。完毕", True),
        ("[罪名]诈骗、盗窃", True),
        ("盗窃；诈骗<eoa> 完毕", True),
        ("[罪名]抢劫<eoa> 不对，[罪名]盗窃;诈骗", True),
        ("罪名：盗窃;诈骗。", True),
        ("[罪名]盗窃<eoa>", False),
        ("[罪名]盗窃;诈骗;抢劫<eoa>", False),
        ("[罪名]<eoa>盗窃;诈骗", False),
    ],
)
def test_sets_with_a_prefix_and_markers(reply, right):
    assert CHARGES.matches(reply, "罪名:盗窃;诈骗") is right


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("abcdef", min_size=1), min_size=2, unique=True), st.randoms())
def test_a_set_is_right_in_any_order_and_with_nothing_more_or_less(members, rng):
    form, wanted = Form(separators=";"), members[1:]
    assert form.matches("; ".join(rng.sample(wanted, len(wanted))), ";".join(wanted))
    assert not form.matches(";".join(members), ";".join(wanted))
    assert not form.matches(";".join(wanted), ";".join(members))


def test_a_rating_in_stars_may_be_quoted():
    assert Form().matches('"***".', "***")


def test_a_reply_is_spelt_as_the_data_writes_it():
    spell = speller(CHARGES, ["罪名:盗窃;诈骗", "罪名:窝藏、包庇"])
    assert spell("[罪名]诈骗，盗窃<eoa>") == "罪名:盗窃;诈骗"
    assert spell("诈骗") == "罪名:诈骗"
    assert spell("窝藏、包庇;盗窃") == "罪名:窝藏、包庇;盗窃"
    assert spell("[罪名]不知道<eoa>") == "不知道"


@pytest.mark.parametrize(
    ("labels", "separator"),
    [
        (["Billing, refunds", "Billing, invoices", "Billing", "Shipping"], ""),
        (["3", "5", "3.5", "5.3"], ""),
        (["3", "5", "3,5", "5,3"], ""),
        (["1", "000", "1,000"], ""),
        (["1;0;0", "0;1;0", "0;0;1"], ""),
        (["os", "os.path", "path"], ""),
        (["C1", "B2", "C2"], ""),
        (["red", "blue", "red, blue"], ","),
        (["a|b", "b|c", "c|a"], "|"),
        (["1", "2", "3", "1;2"], ";"),
        (["Billing, refunds", "Login", "Login;Billing, refunds"], ";"),
        (["CC(=O)O.N", "c1ccccc1"], "."),
    ],
)
def test_a_separator_needs_evidence(labels, separator):
    assert inference.infer_separator(labels) == separator


@pytest.mark.parametrize(
    ("labels", "prefix"),
    [(["Topic: a", "Topic: b"], "Topic: "), (["10:30", "10:45"], ""), (["http://a", "http://b"], ""),
     (["bug: ui", "idea: ui"], ""), (["card_lost", "card_late"], "")],
)  # fmt: skip
def test_prefix(labels, prefix):
    assert inference.infer_prefix(labels) == prefix


def test_tags_that_are_labels_are_no_markers():
    assert inference.infer_markers("Put it between <a> and </a>.", ["yes"]) == ("<a>", "</a>")
    assert inference.infer_markers("Say [yes] or [no].", ["Yes", "No"]) == ()


def test_other_list_punctuation_is_refused_where_it_would_merge_labels():
    form = Form(separators=";")
    assert "," in inference.loosened(form, ["a", "b", "a;b"]).loose_separators
    assert inference.loosened(form, ["a", "b", "a;b", "a, b"]) == form
