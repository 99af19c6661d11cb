"""Compile a DSPy program with GEPA, racing its validation runs. Needs OPENAI_API_KEY."""

import dspy

from coevolve.integrations.dspy import GEPA


def metric(gold, guess, trace=None, pred_name=None, pred_trace=None):
    return dspy.Prediction(score=guess.answer == gold.answer, feedback=f"The answer is {gold.answer}.")


dspy.configure(lm=(model := dspy.LM("openai/gpt-4.1-mini", model_type="chat")))
tasks = [dspy.Example(ask=f"Convert {n}", answer=hex(n)).with_inputs("ask") for n in range(100, 130)]
optimizer = GEPA(metric, max_full_evals=3, reflection_lm=model)
program = optimizer.compile(dspy.Predict("ask -> answer"), trainset=tasks[:10], valset=tasks[10:])
print(program.signature.instructions, optimizer.result.best)
