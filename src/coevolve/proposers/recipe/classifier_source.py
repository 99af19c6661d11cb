"""From a classification recipe to the text of harness.py, and back."""

from coevolve import kit
from coevolve.proposers.recipe.source import Source
from coevolve.proposers.recipe.space import Recipe, Value

_TOKENIZERS: dict[Value, tuple[str, ...]] = {
    "words": ("words",),
    "bigrams": ("word_bigrams",),
    "characters": ("char_ngrams",),
    "fusion": ("word_bigrams", "char_ngrams"),
    "cascade": ("words", "char_ngrams"),
}
_PROMPTER: dict[str, Value] = {"layout": "chat", "list_labels": True, "best_last": True}
"""The blocks that are keywords of Prompter, with its defaults."""
_CASCADE = "self.memory.rank(query, words).rerank(20, by=self.memory.rank(query, char_ngrams))"


def write_classifier(recipe: Recipe) -> str:
    options = "".join(
        f", {key}={recipe[key]!r}".replace("'", '"')
        for key, default in _PROMPTER.items()
        if recipe.get(key, default) != default
    )
    build = [f"self.prompter = Prompter(model, setting{options})"]
    learn: list[str] = []
    answer, fallback = ["reply = self.prompter.ask(query)"], "reply"
    if recipe["examples"] == "fixed":
        build.append(f"self.sample = Sample({recipe['sample']})")
        learn = ["self.sample.add(example)"]
        answer = ["reply = self.prompter.ask(query, self.sample.examples)"]
    elif recipe["examples"] == "nearest":
        build += _memory(recipe)
        learn = [f"self.{'memory' if recipe['lessons'] == 'none' else 'lessons'}.add(example)"]
        answer, fallback = _retrieval(recipe), "ranking.label()"
    if recipe.get("repair"):
        answer.append(f"reply = valid_label(reply, self.prompter.setting, fallback={fallback})")
    answer[-1] = answer[-1].replace("reply = ", "return ", 1)
    methods = {
        "__init__(self, model: ModelHandle, setting: Setting) -> None": build,
        "learn(self, example: Example) -> None": learn,
        "answer(self, query: str) -> str": answer,
    }
    body = "class Harness:\n" + "\n".join(
        f"    def {signature}:\n" + "".join(f"        {line}\n" for line in "\n".join(lines).split("\n"))
        for signature, lines in methods.items()
        if lines
    )
    used = sorted(Source(body).names & set(kit.__all__))
    names = ", ".join(used)
    if len(names) > 85:
        names = "(\n" + "".join(f"    {name},\n" for name in used) + ")"
    return f"from coevolve.kit import {names}\n\n\n{body}"


def _memory(recipe: Recipe) -> list[str]:
    weighting = ', weighting="bm25"' if recipe["weighting"] == "bm25" else ""
    lines = [f"self.memory = Memory(setting, {', '.join(_TOKENIZERS[recipe['retriever']])}{weighting})"]
    if recipe["coverage"] == "clusters":
        lines.append("self.clusters = Clusters(self.memory, 4)")
    if recipe["lessons"] != "none":
        lines.append(f"self.lessons = {recipe['lessons']}(self.prompter, self.memory, calls=16)")
    return lines


def _retrieval(recipe: Recipe) -> list[str]:
    lines = [f"ranking = {_CASCADE if recipe['retriever'] == 'cascade' else 'self.memory.rank(query)'}"]
    sections, rest = [], "ranking"
    if "shots" in recipe:
        lines.append(f"nearest = ranking.{'balanced' if recipe['balanced'] else 'top'}({recipe['shots']})")
        rest = "ranking.without(nearest)"
    if recipe["coverage"] == "labels":
        sections.append('Section("The closest example of each label:", ranking.per_label())')
    if recipe["coverage"] == "clusters":
        sections.append(f"self.clusters.cover({rest})")
    if recipe["lessons"] != "none":
        sections.append("self.lessons.nearest(query, 2)")
    if recipe["pairs"] != "none":
        weighted = ", by_relevance=True" if recipe["pairs"] == "relevant" else ""
        lines.append(f"pairs = {rest}.pairs(2{weighted})")
        sections.append('Section("Pairs that look alike but differ in label:", pairs)')
    if "shots" in recipe:
        titled = recipe["pairs"] != "none"
        sections.append('Section("The closest examples:", nearest)' if titled else "nearest")
    arguments = ", ".join(["query", *sections])
    if len(arguments) > 70:
        arguments = "\n" + "".join(f"    {each},\n" for each in ["query", *sections])
    lines.append(f"reply = self.prompter.ask({arguments})")
    if recipe["verify"]:
        lines.append("reply = verify(self.prompter, query, reply, ranking, 5)")
    return lines


def read_classifier(source: str) -> Recipe | None:
    code = Source(source)
    names = code.names
    if "Prompter" not in names:
        return None
    tokenizers = names & {"words", "word_bigrams", "char_ngrams"}
    retriever = "fusion" if len(tokenizers) > 1 else "words"
    retriever = next((str(key) for key, own in _TOKENIZERS.items() if tokenizers == set(own)), retriever)
    relevant = code.argument("pairs", "by_relevance", False)
    return {
        "examples": "nearest" if "Memory" in names else "fixed" if "Sample" in names else "none",
        "sample": code.argument("Sample", 0, 1000),  # no number: as many as fit
        "coverage": "labels" if "per_label" in names else "clusters" if "Clusters" in names else "none",
        "shots": code.argument("balanced" if "balanced" in names else "top", 0, 5),
        "pairs": "relevant" if relevant else "alike" if "pairs" in names else "none",
        "lessons": min(names & {"Mistakes", "Rationales"}, default="none"),
        "retriever": "fusion" if retriever == "cascade" and "rerank" not in names else retriever,
        "weighting": code.argument("Memory", "weighting", "tfidf"),
        "balanced": "balanced" in names,
        "verify": "verify" in names,
        "repair": "valid_label" in names,
        **{key: code.argument("Prompter", key, default) for key, default in _PROMPTER.items()},
    }
