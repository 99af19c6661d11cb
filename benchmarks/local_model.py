"""Seconds for a classification trial on the local model, against transformers' own `generate`.

Each prompt is a label list, five examples and a query. The examples are either the same for every query,
or those that share the most words with it. The reply cache is off.
"""

import argparse
import json
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from coevolve.benchmarks.classification.examples import read_examples
from coevolve.models import ModelSettings, Request, open_model

MAX_TOKENS = 16


def chat(labels, examples, query):
    messages = [{"role": "system", "content": f"Answer with one of these labels: {', '.join(labels)}."}]
    for example in examples:
        messages += [
            {"role": "user", "content": example.input},
            {"role": "assistant", "content": example.label},
        ]
    return [*messages, {"role": "user", "content": query}]


def nearest(train, query):
    def overlap(example):
        ours, theirs = set(query.lower().split()), set(example.input.lower().split())
        return len(ours & theirs) / len(ours | theirs)

    return sorted(train, key=overlap)[-5:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train.jsonl and val.jsonl")
    parser.add_argument("--trials", type=int, default=20)
    args = parser.parse_args()
    train, _ = read_examples(args.data / "train.jsonl")
    queries = [example.input for example in read_examples(args.data / "val.jsonl")[0][: args.trials]]
    labels, settings = sorted({example.label for example in train}), ModelSettings()
    model = open_model(settings)
    model.complete(Request(chat([], [], "Hello"), 1))
    tokenizer = AutoTokenizer.from_pretrained(settings.name, padding_side="left")
    network = AutoModelForCausalLM.from_pretrained(settings.name, dtype=torch.float32)

    def ours(chats):
        return [model.complete(Request(messages, MAX_TOKENS)).text for messages in chats]

    def plain(chats):
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        output = network.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
        return tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    figures = {"threads": torch.get_num_threads()}
    for kind, choose in ("fixed", lambda query: train[:5]), ("nearest", lambda query: nearest(train, query)):
        chats, answers = [chat(labels, choose(query), query) for query in queries], {}
        for name, answer, batch in ("coevolve", ours, 1), ("generate", plain, 1), ("generate_by_4", plain, 4):
            wall, cpu = time.monotonic(), time.process_time()
            answers[name] = [
                text for at in range(0, len(chats), batch) for text in answer(chats[at : at + batch])
            ]
            wall, cpu = (time.monotonic() - wall) / len(chats), (time.process_time() - cpu) / len(chats)
            figures[f"{kind}_{name}"] = {"seconds": round(wall, 2), "cpu": round(cpu, 2)}
            print(f"{kind} examples, {name}: {wall:.2f} s a trial ({cpu:.2f} s of CPU)", flush=True)
        changed = sum(a != b for a, b in zip(answers["coevolve"], answers["generate"], strict=True))
        figures[f"{kind}_changed"] = changed
        print(f"{kind} examples: {changed} of {len(chats)} answers differ from generate's (target 0)")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
